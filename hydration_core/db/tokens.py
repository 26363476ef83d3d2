"""Service-account tokens. Only a hash is stored: a token is 256 random bits, so a fast hash is enough."""

import hashlib
import hmac
import re
import secrets
from typing import NamedTuple

from hydration_core.db.database import Database, Row
from hydration_core.errors import InvalidError

ADMIN = "admin"


class Account(NamedTuple):
    name: str
    read_only: bool


def create(db: Database, name: str, *, read_only: bool) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}", name):
        raise InvalidError(
            "a token's name is up to 64 letters, digits and . _ @ -, starting with a letter or digit"
        )
    if name == ADMIN:
        raise InvalidError(f"the name {ADMIN} stands for HYDRATION_ADMIN_TOKEN: choose another")
    token = f"hyd_{secrets.token_urlsafe(32)}"
    if not db.rows(
        """INSERT INTO api_tokens (hash, name, read_only) VALUES (%(hash)s, %(name)s, %(read_only)s)
        ON CONFLICT DO NOTHING RETURNING name""",
        hash=_hash(token),
        name=name,
        read_only=read_only,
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
    return db.rows("SELECT name, read_only, created_at, revoked_at FROM api_tokens ORDER BY name, created_at")


def identify(db: Database, token: str, admin_token: str) -> Account | None:
    digest = _hash(token)
    if admin_token and hmac.compare_digest(digest, _hash(admin_token)):
        return Account(ADMIN, read_only=False)
    row = db.row(
        "SELECT name, read_only FROM api_tokens WHERE hash = %(hash)s AND revoked_at IS NULL", hash=digest
    )
    return Account(**row) if row else None


def _hash(token: str) -> str:
    # A token read from a file often keeps its newline.
    return hashlib.sha256(token.strip().encode()).hexdigest()
