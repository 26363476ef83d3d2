"""Service-account tokens. Only a hash is stored: a token is 256 random bits, so a fast hash is enough."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from hydration_core.db.database import Database, Row
from hydration_core.errors import InvalidError

ADMIN = "admin"
_IS_LIVE = "(revoked_at IS NULL AND coalesce(expires_at > now(), true))"


class Account(NamedTuple):
    name: str
    read_only: bool
    # Globs. Here and in the next two, None is no limit.
    archives: list[str] | None = None
    destinations: list[str] | None = None
    expires_at: datetime | None = None
    # It tells apart the tokens that have had one name.
    number: int = 0

    @property
    def is_limited(self) -> bool:
        return (self.archives, self.destinations, self.expires_at) != (None, None, None)


def create(
    db: Database,
    name: str,
    *,
    read_only: bool,
    archives: Sequence[str] = (),
    destinations: Sequence[str] = (),
    lifetime_seconds: int | None = None,
) -> str:
    """With no archives it has them all, and so with destinations."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}", name):
        raise InvalidError(
            "a token's name is up to 64 letters, digits and . _ @ -, starting with a letter or digit"
        )
    if name == ADMIN:
        raise InvalidError(f"the name {ADMIN} stands for HYDRATION_ADMIN_TOKEN: choose another")
    token = f"hyd_{secrets.token_urlsafe(32)}"
    if not db.rows(
        """INSERT INTO api_tokens (hash, name, read_only, archives, destinations, expires_at)
        VALUES (%(hash)s, %(name)s, %(read_only)s, %(archives)s, %(destinations)s,
            now() + %(seconds)s * interval '1 second')
        ON CONFLICT DO NOTHING RETURNING name""",
        hash=_hash(token),
        name=name,
        read_only=read_only,
        archives=list(dict.fromkeys(archives)) or None,
        destinations=list(dict.fromkeys(destinations)) or None,
        seconds=lifetime_seconds,
    ):
        raise InvalidError(f"a token named {name} exists: revoke it first, or choose another name")
    return token


def revoke(db: Database, name: str) -> None:
    if not db.rows(
        "UPDATE api_tokens SET revoked_at = now() WHERE name = %(name)s AND revoked_at IS NULL RETURNING name",
        name=name,
    ):
        raise InvalidError(f"there is no live token named {name}")


def every(db: Database) -> list[Row]:
    return db.rows(
        f"""SELECT name, read_only, archives, destinations, created_at, expires_at, revoked_at, {_IS_LIVE} AS is_live
        FROM api_tokens ORDER BY name, created_at"""
    )


def identify(db: Database, token: str, admin_token: str) -> Account | None:
    digest = _hash(token)
    if admin_token and hmac.compare_digest(digest, _hash(admin_token)):
        return Account(ADMIN, read_only=False)
    row = db.row(
        f"SELECT {', '.join(Account._fields)} FROM api_tokens WHERE hash = %(hash)s AND {_IS_LIVE}",
        hash=digest,
    )
    return Account(**row) if row else None


def _hash(token: str) -> str:
    # A token read from a file often keeps its newline.
    return hashlib.sha256(token.strip().encode()).hexdigest()
