"""What a list of events means, by the contract and by brute force. Times are milliseconds."""

from dataclasses import dataclass, field
from math import inf


@dataclass(eq=False)
class Event:
    kind: str  # assert, retract, end, confirm, restate (an assert of a value already there) or undo
    at: int
    actor: str
    sessions: set
    target: str  # a fact's id; for an undo, a session
    until: float = inf  # end
    anyone: bool = False  # undo: by an administrator
    fact: "Fact | None" = None  # assert
    disputes: list = field(default_factory=list)  # assert


@dataclass(eq=False)
class Fact:
    id: str
    slot: tuple  # project, entity, attribute
    value: dict
    at: int
    start: int
    stop: float
    hides: bool
    expires: float
    ttl: float
    premises: list


def voided_by(undo, event):
    return undo.target in event.sessions and (undo.anyone or undo.actor == event.actor)


def standing(events):
    """Newest first, because an undo counts only if it was not undone itself."""
    left = []
    for event in reversed(events):
        if not any(later.kind == "undo" and voided_by(later, event) for later in left):
            left.append(event)
    return left[::-1]


class World:
    def __init__(self, events):
        self.events = standing(events)
        self.asserted = {event.target: event.fact for event in events if event.kind == "assert"}
        self.facts = [f for f in self.asserted.values() if self.exists(f) and not self.about(f, "retract")]
        self.disputes = [{event.target, other} for event in self.events for other in event.disputes]
        self.hiding = [fact for fact in self.facts if fact.hides and self.about(fact, "assert")]

    def about(self, fact, *kinds):
        return [event for event in self.events if event.target == fact.id and event.kind in kinds]

    def exists(self, fact):
        return bool(self.about(fact, "assert", "restate"))

    def ended(self, fact):
        return min((event.until for event in self.about(fact, "end")), default=inf)

    def confirmations(self, fact):
        return [event.at for event in self.about(fact, "confirm", "restate")]

    def is_visible(self, fact, moment):
        if fact not in self.facts or not fact.start <= moment < min(fact.stop, self.ended(fact)):
            return False
        later = self.facts[self.facts.index(fact) + 1 :]
        return not any(f in self.hiding and f.slot == fact.slot and f.start <= moment < f.stop for f in later)

    def edges(self, slot):
        """Every moment at which something in the slot may appear or disappear."""
        facts = [fact for fact in self.asserted.values() if fact.slot == slot]
        return sorted({moment for fact in facts for moment in (fact.start, fact.stop, self.ended(fact), inf)})

    def spans(self, fact):
        spans, since = [], None
        for moment in self.edges(fact.slot):
            if self.is_visible(fact, moment):
                since = moment if since is None else since
            elif since is not None:
                spans.append((since, moment))
                since = None
        return spans

    def visible(self, moment, slot=None):
        return [fact for fact in self.facts if slot in (None, fact.slot) and self.is_visible(fact, moment)]

    def within(self, slot, start, stop):
        facts = [fact for fact in self.facts if fact.slot == slot]
        return [fact for fact in facts if any(since < stop and start < until for since, until in self.spans(fact))]

    def regained_since(self, before):
        """The ids of facts that are visible at some moment at which they were not."""

        def regained(fact):
            moments = self.edges(fact.slot) + before.edges(fact.slot)
            return any(self.is_visible(fact, moment) and not before.is_visible(fact, moment) for moment in moments)

        return [fact.id for fact in self.facts if regained(fact)]

    def disputed_by(self, fact, moment):
        return [other.id for other in self.visible(moment) if {fact.id, other.id} in self.disputes]

    def own_reasons(self, fact, moment):
        checked = max([fact.at, *(at for at in self.confirmations(fact) if at <= moment)])
        holds = {"expired": moment >= fact.expires, "aged": moment >= checked + fact.ttl}
        return {reason for reason, applies in holds.items() if applies}

    def stand_in(self, premise, moment):
        """The fact by which a premise is judged, or None if the premise changed."""
        if premise not in self.facts or self.ended(premise) <= moment:
            return None
        if moment < premise.start or self.is_visible(premise, moment):
            return premise
        alike = [fact for fact in self.visible(moment, premise.slot) if fact.value == premise.value]
        return alike[-1] if alike else None

    def premise_changed(self, fact, moment):
        seen, waiting = set(), list(fact.premises)
        while waiting:
            judged = self.stand_in(self.asserted[waiting.pop()], moment)
            if judged is None or self.own_reasons(judged, moment):
                return True
            if judged not in seen:
                seen.add(judged)
                waiting += judged.premises
        return False

    def belief(self, fact, moment):
        reasons = self.own_reasons(fact, moment)
        if self.premise_changed(fact, moment):
            reasons.add("premise-changed")
        [effective] = [(since, until) for since, until in self.spans(fact) if since <= moment < until]
        return {
            "id": fact.id,
            "project": fact.slot[0],
            "value": fact.value,
            "effective": effective,
            "freshness": "expired" if "expired" in reasons else "stale" if reasons else "fresh",
            "reasons": reasons,
            "disputedBy": self.disputed_by(fact, moment),
            "confirmations": len(self.confirmations(fact)),
        }
