"""Random histories of notes against a naive model, which keeps a list of events and reads all of it each time."""

from copy import deepcopy
from dataclasses import dataclass, field
from random import Random

import pytest

from cairn.memory import maintenance
from tests.simulation.model import stamp
from tests.support.requests import items

SESSIONS = ["s-1", "s-2", "s-3", "s-4", "s-5"]


@dataclass
class Event:
    known: int
    session: str
    note: str | None = None
    at: int = 0
    text: str | None = None  # None for a forget
    source: str | None = None
    version: int = 0
    undoes: list[int] = field(default_factory=list)


class Refused(Exception):
    pass


class Notes:
    def __init__(self):
        self.events = []

    def standing(self, known):
        void = set()
        for index, event in reversed(list(enumerate(self.events))):
            if event.known <= known and index not in void:
                void.update(event.undoes)
        return [e for index, e in enumerate(self.events) if e.note and e.known <= known and index not in void]

    def visible(self, valid, known):
        """Of the events that have begun, the last recorded decides each note."""
        begun = [event for event in self.standing(known) if event.at <= valid]

        def has_met_a_planned_end(version):
            since = max(version.at, version.known)
            return any(e.note == version.note and not e.text and e.at > max(e.known, since) for e in begun)

        last = {event.note: event for event in begun}
        return {note: event for note, event in last.items() if event.text and not has_met_a_planned_end(event)}

    def moments(self):
        return sorted({event.at for event in self.events})

    def live(self, now):
        """The last version of each note that is visible now or later."""
        later = [now, *(time for time in self.moments() if time > now)]
        return {note: event for time in later for note, event in self.visible(time, now).items()}

    def forget(self, note, at, session, now):
        if at is not None:
            shown = [time for time in self.moments() if note in self.visible(time, now)]
            stop = min((time for time in self.moments() if time > shown[-1]), default=at)
            if not shown[0] <= at <= stop:
                raise Refused("invalid-request")
        self.events.append(Event(now, session, note, at or now))

    def write(self, step, session, now):
        live = self.live(now)
        if step["kind"] == "undo":
            targets = [index for index, event in enumerate(self.events) if event.session == step["session"]]
            self.events += [Event(now, session if session != step["session"] else "", undoes=targets)] * bool(targets)
            return None
        if (note := step.get("noteId")) and note not in live:
            raise Refused("not-live" if any(event.note == note for event in self.events) else "unknown-note")
        if step["kind"] == "forget":
            return self.forget(note, step.get("at"), session, now)
        text, at = step["note"]["text"], step["note"].get("at")
        source = live[note].source if note else step["note"].get("source")
        if note:
            at = live[note].at if at is None and live[note].at > now else at
        elif source:
            note = next((event.note for event in self.events if event.source == source), None)
        for held in [live.get(note)] if note else live.values():
            if held and (held.text, held.source) == (text, source) and (held.at == at if at else held.at <= now):
                return held.note, held.version
        note = note or f"n-{len({event.note for event in self.events} - {None}) + 1:04}"
        version = sum(event.note == note and event.version > 0 for event in self.events) + 1
        self.events.append(Event(now, session, note, at or now, text, source, version))
        return note, version


def plan(random, now):
    note = {"text": f"tea {random.choice('bcdfg')}"}
    if random.random() < 0.5:
        note["at"] = now // 1000 * 1000 + random.randint(-6, 4) * 1000
    target = f"n-{random.randint(1, 4):04}"
    steps = [
        {"kind": "remember", "note": note | {"source": random.choice("xy")}},
        # Each time another text, because the contract does not say which of two identical notes is reused.
        {"kind": "remember", "note": note | {"text": f"tea {random.randrange(10**9)}"}},
        {"kind": "revise", "noteId": target, "note": note},
        {"kind": "forget", "noteId": target, "reason": "r"},
        {"kind": "forget", "noteId": target, "reason": "r", "at": now // 1000 * 1000 + random.randint(-4, 6) * 1000},
        {"kind": "undo", "session": random.choice(SESSIONS), "reason": "r"},
    ]
    return random.choices(steps, [4, 1, 4, 1, 3, 2])[0]


def stamped(step):
    if "at" in step:
        return step | {"at": stamp(step["at"])}
    return step | {"note": step["note"] | {"at": stamp(step["note"]["at"])}} if "at" in step.get("note", {}) else step


def outcome_of(response):
    return (response["note"]["id"], response["note"]["version"]) if "note" in response else None


@pytest.mark.parametrize("seed", range(10))
def test_lists_and_searches_agree_with_the_model_at_every_pair_of_times(engine, seed):
    random, model = Random(seed), Notes()
    for _ in range(50):
        engine.wait(random.choice([0.001, 0.5, 1]))
        steps, session = [plan(random, engine.now) for _ in range(random.choice([1, 1, 3]))], random.choice(SESSIONS)
        context = {"session": session}
        response = engine.write("batch", requests=list(map(stamped, steps)), session=None, context=context)
        trial = deepcopy(model)
        try:
            expected, model = [trial.write(step, session, engine.now) for step in steps], trial
        except Refused as refusal:
            expected = str(refusal)
        found = response["error"]["code"] if "error" in response else list(map(outcome_of, response["responses"]))
        assert found == expected, steps

    edges = sorted({time - before for e in model.events for time in (e.known, e.at or e.known) for before in (0, 1)})
    for valid, known in (random.choices(edges, k=2) for _ in range(60)):
        times, visible = {"validAt": stamp(valid), "knownAt": stamp(known), "limit": 99}, model.visible(valid, known)
        listed = {note["id"]: (note["version"], note["text"]) for note in items(engine.recent(**times))}
        assert listed == {note: (event.version, event.text) for note, event in visible.items()}, times
        hits = items(engine.search("tea", **times))
        found = [(note, hit["text"]) for hit in hits for note in (hit["id"], *hit.get("duplicates", ()))]
        assert sorted(found) == sorted((note, event.text) for note, event in visible.items()), times
    assert engine.send({"kind": "stats"})["notes"] == len(model.live(model.events[-1].known))
    assert maintenance.verify(engine.paths.main).findings == []
