"""Whose a secret is. Each process remembers what it has looked up, until control.db changes."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import apsw

from cairn.contract.caller import Caller
from cairn.contract.errors import Rejected, StoreError, unavailable
from cairn.contract.times import now_ms
from cairn.store import control, database
from cairn.store.control import TokenRow
from cairn.store.database import Database

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Credential(NamedTuple):
    digest: bytes
    is_cookie: bool = False

    @classmethod
    def of(cls, secret: str, is_cookie: bool = False) -> "Credential":
        return cls(control.digest_of(secret), is_cookie)


def refusal(is_cookie: bool, state: str) -> Rejected:
    if is_cookie:
        return Rejected("unauthorized", "This sign-in has ended. Sign in again.")
    cause = {"expired": "has expired", "revoked": "was revoked"}.get(state, "is not one of this server's")
    return Rejected("unauthorized", f"This token {cause}. Ask an administrator for another, then run `cairn login`.")


class Keyring:
    """For the event loop's thread only."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._db: Database | None = None
        self._identity: tuple[int, int] | None = None
        self._version: int | None = None
        self._known: dict[Credential, tuple[TokenRow, Caller]] = {}
        self._problem: str | None = None

    def _current(self) -> Database | None:
        identity = database.identity(self._path)
        if identity != self._identity or self._db is None:
            self.close()
            self._db, self._identity = control.open_reader(self._path) if identity else None, identity
        # This reads a counter in shared memory, which every commit moves, and no page.
        if self._db and (version := self._db.execute("PRAGMA data_version").get) != self._version:
            self._version = version
            self._known.clear()
        return self._db

    def _failed(self, error: Exception) -> Rejected:
        """Fails closed. Anybody may be asking, so only the log names the file."""
        self.close()
        if str(error) != self._problem:
            logger.error("Cannot check tokens in %s: %s", self._path, error)
        self._problem = str(error)
        return unavailable("The server cannot read its tokens; its log says why")

    def read(self, work: Callable[[Database], list[T]]) -> list[T]:
        try:
            return work(db) if (db := self._current()) else []
        except (apsw.Error, StoreError) as error:
            raise self._failed(error) from None

    def holder(self, credential: Credential) -> Caller:
        """Raises `unauthorized`, or `unavailable` if there is no telling."""
        try:
            db = self._current()
            if db and credential not in self._known:
                find = control.by_sign_in if credential.is_cookie else control.by_secret
                if found := find(db, credential.digest):
                    self._known[credential], self._problem = (found, found.caller()), None
        except (apsw.Error, StoreError) as error:
            raise self._failed(error) from None
        if not (known := self._known.get(credential)):
            raise refusal(credential.is_cookie, "unknown")
        if (state := known[0].state(now_ms())) != "active":
            raise refusal(credential.is_cookie, state)
        return known[1]

    def close(self) -> None:
        if self._db:
            self._db.close(force=True)
        self._db, self._version = None, None
        self._known.clear()
