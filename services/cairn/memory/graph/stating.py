"""Write the graph's facts through the ledger's own decisions."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.names import ALL_PROJECTS, fact_id
from cairn.contract.requests import AssertStep, EndStep, OnConflict, RetractStep
from cairn.contract.responses import Asserted
from cairn.memory.facts import amending
from cairn.memory.facts.asserting import assert_fact
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.view import View
from cairn.memory.paging import Moment
from cairn.memory.writing import Writing

# A fact must name a session, and `define` and `unlink` need none.
_UNNAMED = "unnamed"


def view_now(writing: Writing) -> View:
    return View(writing.db, Moment(writing.now, writing.now))


def session_of(writing: Writing, step: Mapping[str, Any]) -> str:
    return next(iter(writing.sessions(step, step.get("provenance"))), _UNNAMED)


class Stating:
    """On behalf of one step."""

    def __init__(self, writing: Writing, step: Mapping[str, Any]) -> None:
        self._writing = writing
        self._session = session_of(writing, step)
        self._provenance = step.get("provenance") or {"kind": "told", "by": writing.caller.actor}

    def wrote(self, number: int) -> bool:
        """Whether this step's session asserted that fact."""
        return get_fact(self._writing.db, number).fact["provenance"].get("session") == self._session

    def state(self, entity: str, attribute: str, value: Any, on_conflict: OnConflict, **more: Any) -> Asserted:
        draft: Any = {"entity": entity, "attribute": attribute, "value": value, "provenance": self._provenance}
        draft |= {"validity": {"kind": "until-superseded"}, **more}
        step: AssertStep = {"kind": "assert", "onConflict": on_conflict, "draft": draft}
        return assert_fact(self._writing, step | {"project": ALL_PROJECTS, "session": self._session})

    def end(self, number: int, reason: str, **refs: object) -> None:
        """`incidental=True` says that the end follows from something else, and is no verdict on the fact."""
        step: EndStep = {"kind": "end", "factId": fact_id(number), "reason": reason, "session": self._session}
        amending.end(self._writing, step, **refs)

    def undefine(self, view: View, entity: int, reason: str) -> list[int]:
        """Its relations leave the graph with it. Returns the facts that ended."""
        facts = [fact for fact, _ in view.facts_of(view.subject(entity), tables.CLASS)]
        for fact in facts:
            self.end(fact, reason)
        return facts

    def withdraw(self, number: int, reason: str) -> None:
        """One that has yet to begin cannot be ended."""
        if get_fact(self._writing.db, number).valid_from <= self._writing.now:
            self.end(number, reason)
            return
        step: RetractStep = {"kind": "retract", "factId": fact_id(number), "reason": reason, "session": self._session}
        amending.retract(self._writing, step)
