"""What the items of one push share: the ids that origins were given, and whose each fact and note is."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from cairn.contract.names import ALL_PROJECTS, item_id
from cairn.contract.parse import parse_request
from cairn.memory.erasure.tables import is_purged
from cairn.memory.facts.tables import find_fact
from cairn.memory.notes import tables as notes
from cairn.memory.pushing import tables
from cairn.memory.pushing.tables import Landed
from cairn.memory.voids import void_sql
from cairn.memory.writing import Writing
from cairn.store.database import row


class Outcome(NamedTuple):
    name: Literal["added", "same", "kept", "known"]
    landed: Landed = Landed()
    disputes: tuple[int, ...] = ()


class Arrival:
    def __init__(self, writing: Writing) -> None:
        self.writing = writing
        self.session = next(iter(writing.sessions({})), None) or writing.own_session("push")
        self.project = writing.project({})
        # This request's, which the log learns of at its end.
        self.origins: dict[str, Landed] = {}

    def landed(self, origin: str) -> Landed | None:
        return self.origins.get(origin) or tables.landed(self.writing.db, origin, self.writing.now)

    def target(self, origin: str) -> int:
        """0 if it was not pushed, or has been erased since."""
        target = (self.landed(origin) or Landed()).target
        return 0 if is_purged(self.writing.db, target) else target

    def step(self, kind: str, /, **fields: Any) -> Any:
        """A write of this push, parsed and screened as if it had been sent by itself."""
        own = {"kind": kind, "session": self.session, "project": self.project or ALL_PROJECTS}
        return parse_request({**own, "idempotencyKey": "push", **fields})

    def provenance(self, given: Mapping[str, Any]) -> Any:
        """With this store's ids. An inference that has lost all its premises is its sender's word."""
        if given["kind"] != "inferred":
            return given
        if premises := [item_id(target) for target in dict.fromkeys(map(self.target, given["from"])) if target]:
            return {**given, "from": premises}
        return {"kind": "told", "by": self.writing.caller.actor, "session": given.get("session", self.session)}

    def _is_own_event(self, position: int) -> bool:
        db = self.writing.db
        is_pushed = any(each.made == position for each in self.origins.values()) or tables.was_pushed(db, position)
        actor = row(db, "SELECT actor FROM events WHERE position = ?", (position,))[0]
        return is_pushed and actor == self.writing.caller.actor

    def owns(self, target: int) -> bool:
        """Whether this caller pushed it, and nobody has confirmed or revised it here. Nothing else is changed."""
        db, now = self.writing.db, self.writing.now
        if target <= 0:
            latest = notes.standing(db, -target, now)
            return latest is not None and self._is_own_event(latest.position)
        sql = f"""SELECT 1 FROM marks m CROSS JOIN events USING (position)
                  WHERE fact = :fact AND kind = 'confirmed' AND actor != :actor AND NOT {void_sql("m.position")}"""
        stored = find_fact(db, target)
        is_vouched_for = row(db, sql, {"fact": target, "actor": self.writing.caller.actor, "known": now})
        return stored is not None and self._is_own_event(stored.position) and not is_vouched_for
