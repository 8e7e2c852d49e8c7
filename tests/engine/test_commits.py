import json
from contextlib import closing

import apsw

from cairn.contract.caller import Caller
from cairn.contract.parse import parse_request
from cairn.memory import ledger, maintenance
from cairn.memory.ledger import Job
from tests.support.requests import asserting, code, inferred, key, step, values


def commit(engine, *requests):
    return engine.ledger.commit([Job.of(Caller(), parse_request(request)) for request in requests])


def test_a_retry_gets_the_first_answer_however_it_is_spelt(engine):
    request = asserting("caf\u00e9", validFrom="2026-01-01", confidence=1)
    [first] = commit(engine, request)
    engine.tell("later")
    respelt = asserting("cafe\u0301", confidence=1.0, validFrom="2026-01-01T02:00:00+02:00", validTo=None)
    [again] = commit(engine, {**respelt, "idempotencyKey": request["idempotencyKey"], "context": {"session": "new"}})
    assert (again.body, again.replayed, first.replayed) == (first.body, True, False)
    assert engine.position == 2


def test_a_key_belongs_to_one_request_in_one_project(engine):
    request = asserting("20")
    other = {**asserting("22"), "idempotencyKey": request["idempotencyKey"]}
    engine.send({**request, "context": {"project": "host/shop"}})
    assert code(engine.send({**other, "context": {"project": "host/shop"}})) == "idempotency-conflict"
    assert engine.send({**other, "context": {"project": "host/blog"}})["kind"] == "asserted"


def test_a_rejection_that_depends_on_the_store_is_remembered(engine):
    engine.tell()
    request = asserting("22", "fail")
    first = engine.send(request)
    engine.write("retract", factId="f-0001")
    assert engine.send(request) == first
    assert code(first) == "conflict"


def test_an_invalid_request_leaves_its_key_free(engine):
    request = asserting(validTo="2020-01-01")
    assert code(engine.send(request)) == "invalid-request"
    del request["draft"]["validTo"]
    assert engine.send(request)["kind"] == "asserted"


def test_a_batch_is_all_or_none_and_its_neighbours_stand(engine):
    steps = [step("1", attribute="a"), step("2", attribute="b", provenance=inferred("f-0002")), step("3", "fail")]
    batch = {"kind": "batch", "idempotencyKey": key(), "requests": steps}
    answers = [
        json.loads(a.body) for a in commit(engine, asserting("before"), batch, asserting("after", attribute="z"))
    ]
    assert (code(answers[1]), answers[1]["error"]["index"]) == ("conflict", 2)
    assert (values(engine.recall()), answers[2]["fact"]["id"]) == (["before", "after"], "f-0002")
    assert maintenance.verify(engine.paths.main).findings == []


def test_steps_of_a_batch_see_each_other(engine):
    steps = [step("1"), step("2"), {"kind": "end", "factId": "f-0002", "reason": "done"}]
    responses = engine.write("batch", requests=steps, project="host/shop")["responses"]
    assert [response["kind"] for response in responses] == ["asserted", "asserted", "ended"]
    assert (responses[1]["displaced"], responses[1]["fact"]["project"]) == (["f-0001"], "host/shop")


def test_the_same_key_twice_in_one_group_takes_effect_once(engine):
    request = asserting()
    assert [answer.replayed for answer in commit(engine, request, request)] == [False, True]
    assert engine.position == 1


def test_a_bug_in_one_request_fails_only_that_one(engine, monkeypatch):
    real = ledger.HANDLERS["assert"]

    def buggy(writing, request):
        response = real(writing, request)
        return response["no such field"] if request["draft"]["attribute"] == "b" else response

    monkeypatch.setitem(ledger.HANDLERS, "assert", buggy)
    answers = commit(engine, *(asserting(name, attribute=name) for name in "abc"))
    assert [answer.status for answer in answers] == [200, 503, 200]
    assert values(engine.recall()) == ["a", "c"]
    assert maintenance.verify(engine.paths.main).findings == []


def test_a_write_to_a_deleted_store_is_not_acknowledged(engine):
    engine.paths.main.unlink()
    assert "deleted or replaced" in engine.send(asserting())["error"]["message"]


def test_a_passing_failure_clears_without_another_write(engine):
    with closing(apsw.Connection(str(engine.paths.main))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert code(engine.send(asserting())) == "unavailable"
    assert "locked" in engine.ledger.problem
    engine.wait(60)
    engine.ledger.recheck()
    assert engine.ledger.problem is None
