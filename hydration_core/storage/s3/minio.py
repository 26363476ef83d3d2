"""MinIO can leave keys out of a listing that starts after a key, in two ways.

To start in `app/`, it first walks through `app-1/` and `app.old/`. Their keys count against the page, which then ends
early and is called the last. A listing is safe from that if it starts after a name directly under its prefix.

And after a key that does not exist, the token for the next page can skip one. So the page's last key is used instead.
"""

import re
from collections.abc import Mapping

_LAST_CHARACTER = "\U0010ffff"


def has_answered(headers: Mapping[str, str]) -> bool:
    """A proxy may put its own name in Server, but passes on the digest that MinIO gives as its host's id."""
    return "minio" in headers.get("server", "").lower() or bool(
        re.fullmatch("[0-9a-f]{64}", headers.get("x-amz-id-2", ""))
    )


def may_end_early(prefix: str, after: str) -> bool:
    return after.startswith(prefix) and "/" in after[len(prefix) :]


def safe_listings(prefix: str, after: str, shallow: bool) -> list[tuple[str, str]]:
    """Each is a prefix and a key to start after. In turn, they list what `prefix` holds after `after`."""
    folders = [after[: at + 1] for at in range(len(prefix), len(after)) if after[at] == "/"]
    if shallow and folders:
        listings, folders = [], folders[:1]
    else:
        listings = [(folders[-1] if folders else prefix, after)]
    for parent, folder in reversed(list(zip([prefix, *folders], folders, strict=False))):
        # "0" is the character after the slash.
        neighbour = f"{folder[:-1]}0"
        listings += [(neighbour, ""), (parent, neighbour + _LAST_CHARACTER)]
    return listings
