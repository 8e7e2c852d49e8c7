"""Turn a relation that is only a guess into a proposal, as an event holds it."""

from typing import Any, NamedTuple

from cairn.contract.review import Grounds
from cairn.memory.graph.findings import as_judged
from cairn.memory.graph.schema import Step
from cairn.memory.graph.view import View

PASSAGE_CHARS_MAX = 400
_NAME_CHARS_MAX = 80


class End(NamedTuple):
    name: str  # as facts have it
    entity_class: str
    node: int | None = None

    @classmethod
    def of(cls, view: View, node: int) -> "End":
        return cls(view.subject(node), view.present(node)["class"], node)


def fits(view: View, origin: End, along: Step, target: End) -> bool:
    ends = zip((origin, target), view.schema.ends(along), strict=True)
    return all(view.schema.is_one_of(end.entity_class, allowed) for end, allowed in ends)


def held(view: View, origin: End, along: Step, target: End) -> list[int]:
    """The facts that say so now."""
    return [edge.fact for edge in view.along(origin.node, along, target.node)] if origin.node and target.node else []


def subject_of(view: View, note: End, title: str | None, along: Step) -> End:
    """What a note stands for, where a type cannot start from a document: the entity that its title names."""
    wanted, name = view.schema.ends(along)[0], " ".join((title or "").split())
    if (node := view.called(name)) and view.schema.is_one_of(view.present(node)["class"], wanted):
        return End.of(view, node)
    # Otherwise whoever confirms it must say what is meant.
    name = name if name and len(name) <= _NAME_CHARS_MAX and not node else note.name
    return End(name, next((each for each in ("Person", "Organization") if each in wanted), wanted[0]))


class Proposed(NamedTuple):
    origin: End
    along: Step
    target: End
    reason: Grounds
    passage: str
    confidence: float | None = None

    def stored(self, view: View) -> dict[str, Any]:
        """In one direction, whichever way it was put."""
        ends = [self.origin, self.target][:: 1 if self.along.is_forward else -1]
        if view.schema.is_symmetric(self.along.type):
            ends.sort(key=lambda end: end.name.casefold())
        origin, target = ({"name": end.name, "class": end.entity_class} for end in ends)
        about = {"reason": self.reason, "confidence": self.confidence, "passage": self.passage[:PASSAGE_CHARS_MAX]}
        said = {"from": origin, "type": self.along.type, "to": target, **about}
        return as_judged(view.db, said, view.schema.is_symmetric(self.along.type), view.moment.known)
