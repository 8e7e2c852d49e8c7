"""control.db: tokens, sign-ins and workspaces. It holds the digests of secrets, never one itself."""

import hashlib
import secrets
from pathlib import Path
from typing import Any, Literal, NamedTuple

import apsw

from cairn.contract.caller import Caller, Rights
from cairn.contract.team.access import Token
from cairn.contract.times import FOREVER, format_time
from cairn.store import database
from cairn.store.database import Database, row, rows

# contract/secrets/forms.py knows this form, so that Cairn never stores one of its own secrets.
_PREFIX, _SECRET_BYTES = "cairn_", 24
_FORMAT = 1
_SCHEMA = f"""
-- A token that a sign-in link made has no digest: only its sign-in can use it.
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, owner TEXT NOT NULL, is_service INTEGER NOT NULL, rights TEXT NOT NULL,
    workspace TEXT NOT NULL, label TEXT, created_at INTEGER NOT NULL, created_by TEXT NOT NULL,
    expires_at INTEGER NOT NULL, revoked_at INTEGER, used_at INTEGER, digest BLOB UNIQUE
) STRICT;
CREATE TABLE sign_ins (digest BLOB PRIMARY KEY, token TEXT NOT NULL, expires_at INTEGER NOT NULL) STRICT;
-- `token` is that of whoever made the link.
CREATE TABLE links (
    digest BLOB PRIMARY KEY, owner TEXT NOT NULL, rights TEXT NOT NULL, workspace TEXT NOT NULL,
    created_by TEXT NOT NULL, token TEXT, expires_at INTEGER NOT NULL
) STRICT;
-- Those but `default`. The files say what exists; this tells a restore which to look for.
CREATE TABLE workspaces (name TEXT PRIMARY KEY, created_at INTEGER NOT NULL) STRICT;
CREATE TABLE receipts (
    workspace TEXT NOT NULL, actor TEXT NOT NULL, key TEXT NOT NULL, digest TEXT NOT NULL, response BLOB NOT NULL,
    PRIMARY KEY (workspace, actor, key)
) STRICT;
PRAGMA user_version = {_FORMAT};
"""


class TokenRow(NamedTuple):
    id: str
    owner: str
    is_service: bool
    rights: Rights
    workspace: str
    label: str | None
    created_at: int
    created_by: str
    expires_at: int = FOREVER
    revoked_at: int | None = None
    used_at: int | None = None

    def state(self, now: int) -> Literal["active", "expired", "revoked"]:
        return "revoked" if self.revoked_at is not None else "expired" if now >= self.expires_at else "active"

    def caller(self) -> Caller:
        is_admin, may_write = self.rights == "admin", self.rights in ("write", "admin")
        return Caller(self.workspace, self.owner, is_admin, False, may_write, self.id, bool(self.is_service))

    def shown(self, now: int) -> Token:
        token: Token = {
            "id": self.id,
            "owner": self.owner,
            "service": bool(self.is_service),
            "rights": self.rights,
            "workspace": self.workspace,
            "state": self.state(now),
            "createdAt": format_time(self.created_at),
            "createdBy": self.created_by,
        }
        if self.label:
            token["label"] = self.label
        if self.expires_at != FOREVER:
            token["expiresAt"] = format_time(self.expires_at)
        if self.revoked_at:
            token["revokedAt"] = format_time(self.revoked_at)
        if self.used_at:
            token["lastUsedAt"] = format_time(self.used_at)
        return token


def new_secret() -> str:
    return _PREFIX + secrets.token_hex(_SECRET_BYTES)


def digest_of(secret: str) -> bytes:
    """192 random bits cannot be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def tokens(db: Database, condition: str = "1", bindings: Any = ()) -> list[TokenRow]:
    sql = f"SELECT {', '.join(TokenRow._fields)} FROM tokens WHERE {condition} ORDER BY rowid DESC"
    return [TokenRow(*found) for found in rows(db, sql, bindings)]


def insert(db: Database, token: TokenRow, secret: str | None) -> None:
    db.execute(f"INSERT INTO tokens VALUES ({'?, ' * len(token)}?)", (*token, digest_of(secret) if secret else None))


def by_secret(db: Database, digest: bytes) -> TokenRow | None:
    return next(iter(tokens(db, "digest = ?", (digest,))), None)


def by_sign_in(db: Database, digest: bytes) -> TokenRow | None:
    """Its token, expiring when the sign-in does."""
    found = row(db, "SELECT token, expires_at FROM sign_ins WHERE digest = ?", (digest,))
    return tokens(db, "id = ?", found[:1])[0]._replace(expires_at=found[1]) if found else None


def kept_open(path: Path) -> database.KeptOpen:
    """Only for the writer."""

    def prepare(db: Database) -> None:
        with database.translated(path), database.transaction(db):
            if not database.format_up_to(_FORMAT, db, path):
                db.execute(_SCHEMA)

    return database.KeptOpen(path, prepare)


def open_writable(path: Path) -> Database:
    """Only for the holder of the writer lock, who closes it."""
    return kept_open(path).open()


def open_reader(path: Path) -> Database | None:
    """None until the writer has made its tables."""
    with database.translated(path):
        db, is_ready = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY), False
        try:
            db.set_busy_timeout(database.BUSY_TIMEOUT_MS)
            is_ready = bool(database.format_up_to(_FORMAT, db, path))
        finally:
            if not is_ready:
                db.close()
        return db if is_ready else None
