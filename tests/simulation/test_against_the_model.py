"""The engine and the naive model get the same requests, and must give the same answers.

SIMULATION_EXAMPLES=5000 searches for longer, from a new seed each time, and shrinks what it finds.
"""

import json
import os
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from cairn.contract.caller import Caller
from cairn.contract.parse import parse_request
from cairn.memory import maintenance
from cairn.memory.ledger import Job
from tests.simulation.model import Model, ms, stamp
from tests.simulation.plans import Planner, edges
from tests.support.engine import Engine

EXAMPLES = os.environ.get("SIMULATION_EXAMPLES")
CALLERS = [Caller()] * 4 + [Caller(administrator=False), Caller(actor="bo", administrator=False)]
EVERYTHING = {"kind": "recall", "query": {"kind": "all"}}
# One draw a request: drawing each field would cost more than the engine does. Shrinking still drops whole steps.
SEEDS = st.integers(0, 2**32)


def outcome_of(response):
    """A write's response, in the model's terms."""
    match response["kind"]:
        case "rejected":
            return {"code": response["error"]["code"], "index": response.get("index")}
        case "batched":
            return {"responses": [outcome_of(inner) for inner in response["responses"]]}
        case "asserted":
            fact = response["fact"]
            if not response["confirmed"]:
                assert fact["supersedes"] == max(response["displaced"], default=None)
            return {
                "id": fact["id"],
                "project": fact["project"],
                "assertedAt": ms(fact["assertedAt"]),
                "interval": (ms(fact["validFrom"]), ms(fact["validTo"])),
                "displaced": sorted(response["displaced"]),
                "disputes": sorted(response["disputes"]),
                "confirmed": response["confirmed"],
            }
        case "retracted":
            return {"restored": sorted(response["restored"])}
        case "ended":
            return {"at": ms(response["at"])}
        case "confirmed":
            return {"confirmations": response["confirmations"]}
        case "undone":
            return {name: sorted(response[name]) for name in ("removed", "restored", "kept")}


def belief_of(belief):
    return {
        "id": belief["current"]["id"],
        "project": belief["current"]["project"],
        "value": belief["current"]["value"],
        "effective": (ms(belief["effective"]["from"]), ms(belief["effective"]["to"])),
        "freshness": belief["freshness"],
        "reasons": {reason["kind"] for reason in belief["reasons"]},
        "disputedBy": sorted(belief["disputedBy"]),
        "confirmations": belief["assurance"]["confirmations"],
    }


class Simulation(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.engine = Engine(Path(self.folder.name) / "store")
        self.model = Model()
        self.sent = []
        self.first_answers = {}
        self.open_lists = []
        self.steps = 0
        self.uses = Counter()

    def planner(self, seed):
        # Hypothesis likes to repeat a number, which would repeat the request.
        self.steps += 1
        self.uses[seed] += 1
        return Planner(Random(f"{seed}/{self.uses[seed]}"), self.model, self.model.next_commit(self.engine.now))

    def commit(self, planner, requests):
        callers = [planner.random.choice(CALLERS) for _ in requests]
        jobs = [Job.of(caller, parse_request(request)) for caller, request in zip(callers, requests, strict=True)]
        for caller, request, answer in zip(callers, requests, self.engine.ledger.commit(jobs), strict=True):
            note(f"{stamp(planner.now)} {caller}\n  {request}\n  {answer.body.decode()}")
            expected, is_replay = self.model.write(request, caller, planner.now)
            assert outcome_of(json.loads(answer.body)) == expected
            assert answer.replayed == is_replay
            # A replay gives the very object that the model remembered.
            assert self.first_answers.setdefault(id(expected), (expected, answer.body))[1] == answer.body
            self.sent.append(request)

    def read(self, request, times, expected):
        """Check one page, and return what is left to read."""
        note(str(request))
        response = self.engine.send(request)
        size = request.get("limit", len(expected))
        assert [belief_of(belief) for belief in response["beliefs"]] == expected[:size]
        assert (ms(response["validAt"]), ms(response["knownAt"])) == times
        assert ("nextCursor" in response) == bool(expected[size:])
        return [(request | {"cursor": response["nextCursor"]}, times, expected[size:])] if expected[size:] else []

    def check(self, request):
        return self.read(request, *self.model.recall(request, self.engine.now))

    @rule(seed=SEEDS)
    def assert_a_fact(self, seed):
        planner = self.planner(seed)
        self.commit(planner, [planner.write(f"k-{self.steps}", "assert")])

    @rule(seed=SEEDS)
    def write(self, seed):
        planner = self.planner(seed)
        self.commit(planner, [planner.write(f"k-{self.steps}")])

    @rule(seed=SEEDS, size=st.integers(2, 4), with_retry=st.booleans())
    def write_in_one_group(self, seed, size, with_retry):
        planner = self.planner(seed)
        requests = [planner.write(f"k-{self.steps}-{index}") for index in range(size)]
        self.commit(planner, requests + requests[:with_retry])

    @precondition(lambda self: self.sent)
    @rule(seed=SEEDS, how=st.sampled_from(["unchanged", "from another context", "for another request"]))
    def use_a_key_again(self, seed, how):
        planner = self.planner(seed)
        request = planner.random.choice(self.sent)
        if how == "from another context":
            request = request | {"context": planner.scope()["context"]}
        elif how == "for another request":
            request = planner.write(request["idempotencyKey"]) | {"context": request["context"]}
        self.commit(planner, [request])

    @rule(milliseconds=st.sampled_from([1, 999, 1000, 3000, -2000]))
    def move_the_clock(self, milliseconds):
        self.engine.now += milliseconds

    @rule(seed=SEEDS, limit=st.integers(1, 3))
    def recall(self, seed, limit):
        planner = self.planner(seed)
        for _ in range(4):
            self.check(planner.recall())
        self.open_lists += self.check(planner.recall() | {"limit": limit})

    @precondition(lambda self: self.open_lists)
    @rule()
    def turn_the_pages(self):
        self.open_lists = [rest for page in self.open_lists for rest in self.read(*page)]

    @invariant()
    def the_present_agrees(self):
        self.check(EVERYTHING)

    def teardown(self):
        with self.folder, closing(self.engine):
            if sys.exception():
                return  # A second failure would hide the first.
            while self.open_lists:
                self.turn_the_pages()
            for moment in sorted({edge - before for edge in edges(self.model) for before in (0, 1)}):
                self.check(EVERYTHING | {"validAt": stamp(moment)})
            assert maintenance.verify(self.engine.paths.main).findings == []


@pytest.mark.timeout(0 if EXAMPLES else 180)
def test_the_engine_answers_as_the_naive_model_does():
    chosen = settings(
        max_examples=int(EXAMPLES or 130),
        derandomize=not EXAMPLES,
        # Shrinking can outlast the timeout, which would hide the failure.
        phases=[Phase.generate, Phase.shrink] if EXAMPLES else [Phase.generate],
        stateful_step_count=40,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Simulation, settings=chosen)
