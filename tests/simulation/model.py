"""A naive ledger: a plain list of events. It shares no code with the engine, so that it shares no bugs."""

from datetime import UTC, datetime, timedelta
from math import inf

from tests.simulation.world import Event, Fact, World, voided_by

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def ms(time, default=inf):
    return default if time is None else (datetime.fromisoformat(time) - EPOCH) // MILLISECOND


def stamp(moment):
    return (EPOCH + moment * MILLISECOND).isoformat()


def project_of(request):
    project = request.get("project") or request.get("context", {}).get("project")
    return None if project == "*" else project


def ids(facts):
    return [fact.id for fact in facts]


class Refused(Exception):
    pass


class Model:
    def __init__(self):
        self.events = []
        self.receipts = {}

    @property
    def last_commit(self):
        return self.events[-1].at if self.events else 0

    def next_commit(self, clock):
        return max(clock, self.last_commit + 1)

    def write(self, request, caller, now):
        """The outcome, and whether it is a replay."""
        if request.get("dryRun"):
            return Step(list(self.events), request, request, caller, now).run(), False
        key = project_of(request), request["idempotencyKey"]
        written = {name: value for name, value in request.items() if name != "context"}
        if key in self.receipts:
            first, outcome = self.receipts[key]
            return (outcome, True) if first == written else ({"code": "idempotency-conflict", "index": None}, False)
        outcome = self._all_or_none(request, caller, now)
        if outcome.get("code") != "invalid-request":
            self.receipts[key] = written, outcome
        return outcome, False

    def _all_or_none(self, request, caller, now):
        events, outcomes, is_batch = list(self.events), [], request["kind"] == "batch"
        for index, step in enumerate(request.get("requests", [request])):
            try:
                outcomes.append(Step(events, step, request, caller, now).run())
            except Refused as refusal:
                return {"code": refusal.args[0], "index": index if is_batch else None}
        self.events = events
        return {"responses": outcomes} if is_batch else outcomes[0]

    def recall(self, request, clock):
        known = min(ms(request.get("knownAt")), self.last_commit)
        valid = ms(request.get("validAt") or request.get("knownAt"), max(clock, self.last_commit))
        world = World([event for event in self.events if event.at <= known])
        query, project = request["query"], project_of(request)
        matches = str.startswith if query["kind"] == "prefix" else str.__eq__

        def is_wanted(home, entity, attribute):
            in_scope = project is None or home in (None, project)
            names = {"entity": entity, "attribute": attribute}
            return in_scope and all(matches(names[name], query[name]) for name in names if name in query)

        beliefs = [world.belief(fact, valid) for fact in world.visible(valid) if is_wanted(*fact.slot)]
        return (valid, known), beliefs


class Step:
    """One write, which appends to `events` or raises Refused."""

    def __init__(self, events, step, request, caller, now):
        self.events, self.step, self.caller, self.now = events, step, caller, now
        self.world = World(events)
        self.project = project_of({**request, **step})
        self.context_session = request.get("context", {}).get("session")
        self.provenance = step.get("draft", step).get("provenance", {})

    def run(self):
        return getattr(self, f"_{self.step['kind']}")()

    def _append(self, kind, target, **fields):
        sessions = {self.step.get("session"), self.provenance.get("session"), self.context_session}
        if kind == "undo":
            sessions = {self.context_session} - {target}
        self.events.append(Event(kind, self.now, self.caller.actor, sessions, target, **fields))
        return World(self.events)

    def _known(self, fact_id):
        if fact_id not in self.world.asserted:
            raise Refused("unknown-fact")
        return self.world.asserted[fact_id]

    def _premises(self):
        return ids(map(self._known, self.provenance.get("from", [])))

    def _live(self):
        fact = self._known(self.step["factId"])
        if not any(until > self.now for _, until in self.world.spans(fact)):
            raise Refused("not-live")
        return fact

    def _slot(self, draft):
        names = draft["entity"], draft["attribute"]
        occupied = {fact.slot[0] for fact in self.world.visible(self.now) if fact.slot[1:] == names}
        for home in (self.project, None):
            if home in occupied:
                return home, *names
        if self.project is None and occupied:
            if len(occupied) > 1:
                raise Refused("invalid-request")
            return occupied.pop(), *names
        return None if draft.get("shared") else self.project, *names

    def _clipped(self, slot, start):
        later = [f for f in self.world.facts if f.slot == slot and f.start > start]
        spans = [span for fact in later if fact.id != self.step.get("ifCurrent") for span in self.world.spans(fact)]
        return min((since for since, _ in spans), default=inf)

    def _assert(self):
        world, draft, mode = self.world, self.step["draft"], self.step["onConflict"]
        start, stop = ms(draft.get("validFrom"), self.now), ms(draft.get("validTo"))
        if stop <= start:
            raise Refused("invalid-request")
        premises = self._premises()
        slot = self._slot(draft)
        if "ifCurrent" in self.step and self.step["ifCurrent"] not in ids(world.visible(self.now, slot)):
            raise Refused("conflict")
        if mode == "supersede" and stop == inf:
            stop = self._clipped(slot, start)
        there = world.within(slot, start, stop)
        if mode == "fail" and there:
            raise Refused("conflict")
        disputes = ids(other for other in there if other.value != draft["value"]) if mode == "dispute" else []
        same = [fact for fact in there if fact.value == draft["value"] and mode in ("add", "dispute")]
        taken = [(fact, since, until) for fact in same for since, until in world.spans(fact)]
        for fact in same:
            self._append("restate", fact.id, disputes=disputes)
        added = [self._add(slot, *gap, premises, disputes) for gap in _gaps(start, stop, taken)]
        holders = [fact for fact, since, until in taken if since <= start < until]
        fact = holders[-1] if holders else added[0]
        return _asserted(fact, ids(there) if mode == "supersede" else [], disputes, confirmed=bool(holders))

    def _add(self, slot, start, stop, premises, disputes):
        validity = self.step["draft"]["validity"]
        fact = Fact(
            id=f"f-{len(World(self.events).asserted) + 1:04}",
            slot=slot,
            value=self.step["draft"]["value"],
            at=self.now,
            start=start,
            stop=stop,
            hides=self.step["onConflict"] == "supersede",
            expires=ms(validity.get("at")),
            ttl=round(validity["staleAfterSeconds"] * 1000) if "staleAfterSeconds" in validity else inf,
            premises=premises,
        )
        self._append("assert", fact.id, fact=fact, disputes=disputes)
        return fact

    def _retract(self):
        fact = self._known(self.step["factId"])
        if fact not in self.world.facts:
            raise Refused("already-retracted")
        return {"restored": self._append("retract", fact.id).regained_since(self.world)}

    def _end(self):
        fact, until = self._live(), ms(self.step.get("at"), self.now)
        # With no `at`, a fact may end in the very commit that began it.
        earliest = fact.start + 1 if "at" in self.step else fact.start
        if not earliest <= until <= min(fact.stop, self.world.ended(fact)):
            raise Refused("invalid-request")
        self._append("end", fact.id, until=until)
        return {"at": until}

    def _confirm(self):
        fact = self._live()
        self._premises()
        return {"confirmations": len(self._append("confirm", fact.id).confirmations(fact))}

    def _undo(self):
        before = self.world
        after = self._append("undo", self.step["session"], anyone=self.caller.administrator)
        if not any(voided_by(self.events[-1], event) for event in self.events[:-1]):
            self.events.pop()  # An undo of a session that wrote nothing is not recorded.
        return {
            "removed": ids(fact for fact in before.facts if fact not in after.facts),
            "restored": after.regained_since(before),
            "kept": ids(f for f in after.facts if before.about(f, "assert") and not after.about(f, "assert")),
        }


def _gaps(start, stop, taken):
    for since, until in sorted((since, until) for _, since, until in taken):
        if start < min(since, stop):
            yield start, min(since, stop)
        start = max(start, until)
    if start < stop:
        yield start, stop


def _asserted(fact, displaced, disputes, confirmed):
    return {
        "id": fact.id,
        "project": fact.slot[0],
        "assertedAt": fact.at,
        "interval": (fact.start, fact.stop),
        "displaced": displaced,
        "disputes": disputes,
        "confirmed": confirmed,
    }
