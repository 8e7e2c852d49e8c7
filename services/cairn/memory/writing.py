"""What a write handler works with: the store, the time, the caller, and a way to append."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from cairn.contract.caller import Caller
from cairn.contract.scope import project_of
from cairn.memory import projections
from cairn.memory.epochs import public_position
from cairn.store import log
from cairn.store.activity import Activity
from cairn.store.database import Database
from cairn.store.log import Event, Head


@dataclass
class Writing:
    """One request's turn. A handler raises any rejection before its first `append`, or inside `revocable`."""

    db: Database
    activity: Activity
    now: int
    head: Head
    caller: Caller
    # The whole request. Inside a batch, its project and session lie under each step's own.
    request: Mapping[str, Any]
    # How many chains of relations it has followed, which is bounded for a batch as a whole.
    chains: int = 0
    # Then its receipt keeps no digest of it.
    quotes_purged: bool = False

    @property
    def context(self) -> Mapping[str, Any]:
        context: Mapping[str, Any] = self.request.get("context", {})
        return context

    def project(self, step: Mapping[str, Any]) -> str | None:
        return project_of(step if "project" in step else self.request)

    def sessions(self, step: Mapping[str, Any], provenance: Mapping[str, Any] | None = None) -> list[str]:
        """Every session that the step can be undone under. The first is its own."""
        named = (place.get("session") for place in (step, provenance or {}, self.request, self.context))
        return list(dict.fromkeys(filter(None, named)))

    def own_session(self, prefix: str) -> str:
        """A new name for what is about to be appended, so that it can be undone alone."""
        return f"{prefix}-{public_position(self.db, self.head.position + 1)}"

    @contextmanager
    def revocable(self, *, keep: bool = True) -> Iterator[None]:
        """Take back what was appended inside: after a failure, or always."""
        head, is_kept = self.head, False
        self.db.execute("SAVEPOINT request")
        try:
            yield
            is_kept = keep
        finally:
            if self.db.in_transaction:
                self.db.execute("RELEASE request" if is_kept else "ROLLBACK TO request; RELEASE request")
            if not is_kept:
                self.head = head

    def append(self, kind: str, refs: dict[str, Any], body: dict[str, Any]) -> tuple[Event, set[int]]:
        """Returns the event, and the facts that it made visible again."""
        if "agent" in self.context:
            body["agent"] = self.context["agent"]
        event = Event(self.head.position + 1, kind, projections.EVENT_VERSION, self.now, self.caller.actor, refs, body)
        record = log.seal(event, self.head.hash)
        self.head = Head(record.position, record.at, record.hash)
        log.insert(self.db, record)
        return event, projections.apply(self.db, event)
