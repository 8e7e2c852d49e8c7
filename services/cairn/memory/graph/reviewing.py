"""Decide `review`."""

from typing import Any, NamedTuple

from cairn.contract.errors import Rejected, invalid
from cairn.contract.names import entity_number, fact_id, fact_number, note_number
from cairn.contract.review import ProposalStatus, Reviewed, ReviewStep
from cairn.memory.facts import amending
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import proposals, tables
from cairn.memory.graph.defining import define
from cairn.memory.graph.deriving import Deriving, edge_of
from cairn.memory.graph.findings import is_adopted
from cairn.memory.graph.linking import link
from cairn.memory.graph.moving import move_restored
from cairn.memory.graph.stating import Stating, session_of, view_now
from cairn.memory.lessons.judging import review_rule
from cairn.memory.notes.tables import existing_note
from cairn.memory.writing import Writing
from cairn.store.log import Event

_UNDONE = "The review that confirmed it was undone."


class _Outcome(NamedTuple):
    """The event's references hold all but the notices, so that an undo knows what to take back."""

    status: ProposalStatus
    relation: int | None = None  # the fact that holds it from now on
    made: int | None = None
    ended: int | None = None
    defined: tuple[int, ...] = ()
    derived: int = 0
    notices: tuple[str, ...] = ()


class _Reviewing:
    def __init__(self, writing: Writing, step: ReviewStep) -> None:
        self._writing, self._step, self._session = writing, step, session_of(writing, step)
        view = view_now(writing)
        self.proposal = proposals.existing(view, step["id"])
        decisions = proposals.decisions(view, self.proposal.number)
        self.relation = proposals.live_relation(view, decisions[-1].refs["relation"]) if decisions else None
        # Those that no `undo` has taken back.
        self._standing: list[Event] = []
        for event in decisions:
            self._standing = self._standing[:-1] if event.body["decision"] == "undo" else [*self._standing, event]

    def _end(self, field: str, defined: list[int]) -> str:
        """The name of one end, which is defined now if it was not."""
        said, view = self.proposal.said[field], view_now(self._writing)
        name = view.merged(str(self._step.get(field, said["name"])))
        if note_number(name) and field not in self._step:
            note = view.present(view.resolve(name, field))
            if not view.schema.is_one_of(note["class"], [said["class"]]):
                raise invalid(field, f"is required: {name} is a note, and its title names no {said['class']}")
        if not (note_number(name) or entity_number(name) or view.called(name)):
            step: Any = {"kind": "define", "name": name, "class": said["class"], "session": self._session}
            entity = define(self._writing, step)["entity"]
            defined.append(entity_number(entity["id"]) or 0)
            return entity["id"]
        return name

    def _link(self, origin: str, target: str, provenance: Any, confidence: float | None) -> _Outcome:
        step: Any = {"kind": "link", "from": origin, "type": self.proposal.said["type"], "to": target}
        step |= {"provenance": provenance | {"session": self._session}, "session": self._session}
        linked = link(self._writing, step | ({} if confidence is None else {"confidence": confidence}))
        fact = fact_number(linked["relation"]["id"])
        notices = (*linked["notices"], *(f"It supersedes {other}." for other in linked["displaced"]))
        made = None if linked["confirmed"] else fact
        return _Outcome("confirmed", fact, made, derived=linked["derived"], notices=notices)

    def confirm(self) -> _Outcome | None:
        step, defined = self._step, list[int]()
        if self.proposal.status == "confirmed" and self.relation:
            if "from" in step or "to" in step:
                raise invalid("id", "is confirmed already. Undo that first, to give it other ends.")
            return None
        cited = [passage["noteId"] for passage in proposals.passages_of(view_now(self._writing), self.proposal.number)]
        provenance: Any = {"kind": "told", "by": self._writing.caller.actor}
        if premises := [step["evidence"]] if "evidence" in step else cited[:1]:
            provenance = {"kind": "inferred", "from": premises}
        origin, target = self._end("from", defined), self._end("to", defined)
        return self._link(origin, target, provenance, self.proposal.said["confidence"])._replace(defined=tuple(defined))

    def _settle(self, gone: int, restored: list[int]) -> tuple[int, tuple[str, ...]]:
        """Bring what is derived in step. Returns how many derived relations that changed."""
        view = view_now(self._writing)
        deriving = Deriving(self._writing, view, Stating(self._writing, self._step))
        deriving.withdraw([gone])
        lost, kept = max(deriving.ended - deriving.added, 0), deriving.added
        deriving.follow(edge_of(view, fact) for fact in restored if view.holds(fact))
        return lost + deriving.added - kept, tuple(deriving.notices)

    def reject(self) -> _Outcome | None:
        if self.proposal.status == "rejected":
            return None
        if not self.relation:
            return _Outcome("rejected")
        Stating(self._writing, self._step).withdraw(self.relation, self._step.get("reason", "It was rejected."))
        derived, notices = self._settle(self.relation, [])
        return _Outcome("rejected", ended=self.relation, derived=derived, notices=notices)

    def _unconfirm(self, last: Event, before: ProposalStatus) -> _Outcome:
        writing = self._writing
        if not (last.refs["made"] and self.relation) or is_adopted(writing.db, get_fact(writing.db, self.relation)):
            kept = (
                (f"{fact_id(self.relation)} stays, since it was stated apart from this review.",)
                if self.relation
                else ()
            )
            return _Outcome(before, notices=kept)
        step: Any = {"kind": "retract", "factId": fact_id(self.relation), "reason": _UNDONE, "session": self._session}
        restored = filter(None, map(fact_number, amending.retract(writing, step, incidental=True)["restored"]))
        derived, notices = self._settle(self.relation, move_restored(writing, restored))
        view = view_now(writing)
        for entity in filter(view.node, last.refs["defined"]):
            facts = view.facts_of(view.subject(entity), tables.CLASS)
            if not (view.is_related(entity) or any(get_fact(view.db, fact).marked for fact, _ in facts)):
                Stating(writing, self._step).undefine(view, entity, _UNDONE)
        return _Outcome(before, ended=self.relation, derived=derived, notices=notices)

    def undo(self) -> _Outcome:
        if not self._standing:
            raise Rejected("not-live", f"decision: {self._step['id']} has no decision to undo.", current=None)
        *earlier, last = self._standing
        before: ProposalStatus = earlier[-1].refs["status"] if earlier else "open"
        if last.body["decision"] == "confirm":
            return self._unconfirm(last, before)
        if not last.refs["ended"]:
            return _Outcome(before)
        fact = get_fact(self._writing.db, last.refs["ended"]).fact
        target = fact["value"]["entity"] if fact["value"]["kind"] == "reference" else ""
        return self._link(fact["entity"], target, fact["provenance"], fact["confidence"])


def review(writing: Writing, step: ReviewStep) -> Reviewed:
    if step["id"].startswith("l-"):
        return review_rule(writing, step)
    for field in ("from", "to"):
        if field in step and step["decision"] != "confirm":
            raise invalid(field, "goes only with confirm")
    if "evidence" in step:
        existing_note(writing.db, step["evidence"], "evidence")
    with writing.revocable():
        reviewing = _Reviewing(writing, step)
        before = reviewing.proposal.status
        outcome = {"confirm": reviewing.confirm, "reject": reviewing.reject, "undo": reviewing.undo}[step["decision"]]()
        if outcome:
            refs = {name: value for name, value in outcome._asdict().items() if name != "notices"}
            body: dict[str, Any] = {name: step.get(name) for name in ("decision", "evidence", "reason") if name in step}
            body |= {"project": None, "sessions": writing.sessions(step)}
            writing.append("reviewed", {"proposal": reviewing.proposal.number, **refs}, body)
    outcome = outcome or _Outcome(before, reviewing.relation, notices=(f"It was {before} already.",))
    view = view_now(writing)
    has_inverse = not view.schema.is_symmetric(reviewing.proposal.said["type"])
    return {
        "kind": "reviewed",
        "id": step["id"],
        "before": before,
        "after": outcome.status,
        "relation": view.relation(outcome.relation) if outcome.relation else None,
        "inverse": int(has_inverse and bool(outcome.made or outcome.ended)),
        "derived": outcome.derived,
        "notices": list(outcome.notices),
    }
