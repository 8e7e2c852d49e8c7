"""Random requests. Names and values are few and times lie on earlier times, so that writes collide."""

from math import inf

from tests.simulation.model import stamp
from tests.simulation.world import World
from tests.support.requests import text

SESSIONS = ("s-1", "s-2", "s-3", "s-4")
NAMES = [("shop", "test")] * 6 + [("shop", "test.slow"), ("shop/web", "test")]
PROJECTS = [None, None, "p", "p", "p", "q", "*"]
VALUES = [text("a"), text("a"), text("b"), text("c"), {"kind": "quantity", "amount": 1, "unit": "a"}]
MODES = ["supersede"] * 4 + ["add", "add", "dispute", "dispute", "fail"]
KINDS = ["assert"] * 10 + ["retract", "retract", "end", "end", "confirm", "confirm", "undo"]


def sometimes(random, share, **fields):
    return fields if random.random() < share else {}


def edges(model):
    """The moments at which an answer may change."""
    found = set()
    for event in model.events:
        found |= {event.at, event.until}
        if fact := event.fact:
            checks = [check.at for check in model.events if check.target == fact.id]
            found |= {fact.start, fact.stop, fact.expires, *(at + fact.ttl for at in checks)}
    return sorted(found - {inf})


class Planner:
    def __init__(self, random, model, now):
        self.random, self.model, self.now = random, model, now
        self.facts = [event.fact for event in model.events if event.fact]
        self.edges = edges(model) or [now]

    def moment(self):
        if self.random.random() < 0.4:
            return self.now + self.random.choice([-5000, -2000, -1000, 0, 1000, 2000, 5000])
        return self.random.choice(self.edges) + self.random.choice([-1, 0, 0, 0, 1])

    def fact_id(self):
        # The id after the last is unknown, unless an earlier step of the same batch makes it.
        count = len(self.facts)
        number = self.random.choice([count + 1, *[max(1, count - back) for back in (0, 0, 0, 1, 1, 2, 3)]])
        return f"f-{self.random.randint(1, count or 1) if self.random.random() < 0.4 else number:04}"

    def provenance(self):
        session = sometimes(self.random, 0.15, session=self.random.choice(SESSIONS))
        if self.facts and self.random.random() < 0.35:
            return {
                "kind": "inferred",
                "from": [self.fact_id() for _ in range(self.random.choice([1, 1, 2]))],
            } | session
        return self.random.choice([{"kind": "told", "by": "ana"}, {"kind": "observed", "command": "ls"}]) | session

    def validity(self):
        seconds = self.random.choice([0.001, 1, 3])
        ageing = [
            {"kind": "ttl", "staleAfterSeconds": seconds},
            {"kind": "reverify", "command": "ls", "staleAfterSeconds": seconds},
            {"kind": "expires", "at": stamp(self.moment())},
        ]
        return self.random.choice(ageing) if self.random.random() < 0.35 else {"kind": "until-superseded"}

    def draft(self):
        entity, attribute = self.random.choice(NAMES)
        start, stop = sorted([self.moment(), self.moment()])
        bounds = {"validFrom": stamp(start), "validTo": stamp(max(stop, start + 1))}
        given = self.random.choice([(), (), (), ("validFrom",), ("validFrom",), tuple(bounds), ("validTo",)])
        return {
            "entity": entity,
            "attribute": attribute,
            "value": self.random.choice(VALUES),
            "provenance": self.provenance(),
            "validity": self.validity(),
            **{name: bounds[name] for name in given},
            **sometimes(self.random, 0.1, shared=True),
        }

    def aimed(self, step, fact):
        """The assert as a correction or a restatement of a live fact, which chance alone seldom makes."""
        project, entity, attribute = fact.slot
        draft = {name: part for name, part in step["draft"].items() if name not in ("validFrom", "validTo")}
        draft |= {"entity": entity, "attribute": attribute}
        if self.random.random() < 0.5:
            draft["validFrom"] = stamp(fact.start - self.random.choice([0, 1, 1000]))
            step = step | {"onConflict": "supersede", "ifCurrent": fact.id}
        else:
            draft["value"] = fact.value
            step = step | {"onConflict": self.random.choice(["add", "dispute", "supersede"])}
        return step | {"draft": draft, "project": project or "*"}

    def step(self, kind):
        random = self.random
        if kind == "undo":
            return {"kind": kind, "session": random.choice(SESSIONS), "reason": "why"}
        step = {"kind": kind, **sometimes(random, 0.15, session=random.choice(SESSIONS))}
        if kind == "assert":
            step |= {"onConflict": random.choice(MODES), "draft": self.draft()}
            if random.random() < 0.25 and (live := World(self.model.events).visible(self.now)):
                return self.aimed(step, random.choice(live))
            return step | sometimes(random, 0.1, ifCurrent=self.fact_id())
        step["factId"] = self.fact_id()
        if kind == "confirm":
            return step | {"provenance": self.provenance()}
        return step | {"reason": "why"} | sometimes(random, 0.6 if kind == "end" else 0, at=stamp(self.moment()))

    def any_step(self):
        return self.step(self.random.choice(KINDS))

    def scope(self):
        own, ambient = self.random.choice(PROJECTS), self.random.choice(PROJECTS)
        context = {"session": self.random.choice(SESSIONS), **({"project": ambient} if ambient else {})}
        return {"context": context, **sometimes(self.random, 0.2 if own else 0, project=own)}

    def write(self, key, kind=None):
        kind = kind or self.random.choice([*KINDS, "batch", "batch"])
        if kind == "batch":
            request = {"kind": kind, "requests": [self.any_step() for _ in range(self.random.randint(1, 4))]}
        else:
            request = self.step(kind) | sometimes(self.random, 0.25 if kind == "undo" else 0, dryRun=True)
        return self.scope() | request | {"idempotencyKey": key}

    def recall(self):
        entity, attribute = self.random.choice(NAMES)
        queries = [
            *[{"kind": "all"}] * 3,
            {"kind": "entity", "entity": entity},
            {"kind": "attribute", "attribute": attribute},
            {"kind": "exact", "entity": entity, "attribute": attribute},
            {"kind": "prefix", "entity": entity[: self.random.choice([2, 4, 5])]},
            {"kind": "prefix", "entity": entity, "attribute": attribute[: self.random.choice([4, 5])]},
        ]
        return {
            "kind": "recall",
            "query": self.random.choice(queries),
            **self.scope(),
            **sometimes(self.random, 0.7, validAt=stamp(self.moment())),
            **sometimes(self.random, 0.6, knownAt=stamp(self.moment())),
        }
