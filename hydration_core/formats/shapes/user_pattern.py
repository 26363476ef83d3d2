"""The setting `pattern`: a regular expression whose named groups become facets."""

from collections.abc import Callable
from functools import lru_cache

from hydration_core.pacing import Paced

TIME_GROUP = "time"
_MAX_BYTES = 4096


@lru_cache(maxsize=64)
def compile_pattern(pattern: str) -> Callable[[str], dict[str, str | None] | None]:
    """A line -> the texts of the named groups, if it holds a match. Raises ValueError, naming the setting."""
    # RE2 takes linear time whatever the pattern. It is slow to import, and few archives need it.
    import re2

    if len(pattern.encode()) > _MAX_BYTES:
        raise ValueError("pattern is longer than 4 KiB")
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(
            f"pattern is not a valid regular expression: {error.args[0].decode(errors='replace')}"
        ) from None
    if not compiled.groupindex:
        raise ValueError(r"pattern needs a named group, such as (?P<user>\w+)")

    def groups_in(line: str) -> dict[str, str | None] | None:
        match = compiled.search(line)
        return match.groupdict() if match else None

    return Paced(groups_in, compiled.programsize).one
