"""Each of the soak's checks can fail. tests/containers runs a short soak."""

import json

import httpx2
import pytest

from bench.soak import judging
from bench.soak.calling import Fault, body_of, unavailability
from bench.soak.journal import Break, Outage, Sample, Write
from bench.soak.logs import Log
from cairn.contract.errors import bug, unavailable
from cairn.contract.times import format_time
from cairn.store.log import Event

ANSWER = {"kind": "asserted", "fact": {"id": "f-0001"}}
PURGED = {"kind": "rejected", "error": {"code": "purged"}}
DOWN = unavailable("The api service did not answer").response()


def event(position, kind="asserted", at=1, refs=None, **body):
    return Event(position, kind, 1, at, "local", refs or {}, {"project": None, **body})


def assert_says(findings, said):
    findings = list(findings)
    assert [said in finding for finding in findings] == [True] if said else findings == []


@pytest.mark.parametrize(
    ("attempts", "receipt", "said"),
    [
        ([(2, 1)], (1, ANSWER), None),
        ([(1, 1), (1, 1)], (2, ANSWER), None),
        ([], None, "lost: it has no receipt"),
        ([], (0, ANSWER), "lost: it has no event"),
        ([(1, 1), (2, 1)], (2, ANSWER), "doubled"),
        ([(1, 1), (1, 2)], (2, ANSWER), "doubled"),
        ([(1, 1), (1, 1)], (1, ANSWER), "other events"),
        ([(1, 1)], (1, ANSWER | {"fact": {"id": "f-0002"}}), "answered otherwise"),
        ([(1, 1)], (1, PURGED), "answered otherwise"),
    ],
)
def test_a_write_is_in_the_log_once(attempts, receipt, said):
    events = [event(n, at=at, agent=f"k#{attempt}") for n, (attempt, at) in enumerate(attempts, 1)]
    log = Log([*events, event(9, agent="other#1")], {"k": receipt} if receipt else {})
    assert_says(judging.of_writes([Write("default", "k", "assert", 2, ANSWER)], {"default": log}), said)


@pytest.mark.parametrize(
    ("tokens", "links", "workspaces", "said"),
    [
        (["t-1"], 1, [], None),
        ([], 1, [], "tokens"),
        (["t-1", "t-2"], 1, [], "tokens"),
        (["t-1"], 2, [], "sign-in link"),
        (["t-1"], 1, ["spare"], "spare exists"),
    ],
)
def test_tokens_links_and_workspaces(tokens, links, workspaces, said):
    answers = {
        "create-token": {"token": {"id": "t-1"}},
        "offboard": {"tokens": [], "signIns": links},
        "delete-workspace": {"workspace": "spare"},
    }
    writes = [Write("default", kind, kind, 1, answer) for kind, answer in answers.items()]
    assert_says(judging.of_access(writes, [{"id": each} for each in tokens], workspaces), said)


def test_a_kind_that_was_left_out():
    assert_says(judging.of_kinds([("assert", "api")], ["assert", "new"]), "never carried out: new")


@pytest.mark.parametrize(
    ("versions", "said"),
    [
        ([(1, 1), (1, 3)], None),
        ([], "incomplete"),
        ([(1, 2)], "incomplete"),
        ([(1, 3), (1, 3)], "doubled"),
        ([(1, 1), (2, 3)], "doubled"),
    ],
)
def test_the_ingest(versions, said):
    page = {"project": "p", "source": "page-1.md"}
    events = [event(1, "revised", refs={"note": note}, text=f"Edition {n}.", **page) for note, n in versions]
    assert_says(judging.of_ingest({"page-1.md": 3}, Log(events, {}), "p"), said)


@pytest.mark.parametrize(
    ("times", "said"), [((1, 2, 3), None), ((2, 3), "after 0"), ((1, 1, 2), "after 1"), ((1,), "after 1")]
)
def test_the_stream(times, said):
    streamed = [("asserted", format_time(at)) for at in times]
    assert_says(judging.of_stream(streamed, Log([event(1, at=1), event(2, at=2)], {})), said)


def answered(status, body, **headers):
    response = httpx2.Response(status, content=body if isinstance(body, bytes) else json.dumps(body), headers=headers)
    return unavailability(response, body_of(response))


def test_no_5xx_but_unavailable():
    retry = {"Retry-After": "1"}
    over_mcp = {"jsonrpc": "2.0", "result": {"content": [{"text": json.dumps(DOWN)}]}}
    assert answered(200, ANSWER) is None
    assert answered(503, DOWN, **retry) == answered(200, over_mcp) == "The api service did not answer"
    for status, body in [(502, b""), (500, ANSWER), (200, b"<p>"), (500, DOWN), (200, DOWN), (503, bug().response())]:
        with pytest.raises(Fault):
            answered(status, body, **retry)
    with pytest.raises(Fault, match="Retry-After"):
        answered(503, DOWN)


@pytest.mark.parametrize(
    ("killed", "began", "is_explained"),
    [
        ("gateway", 15, True),
        ("api", 10, True),
        ("api", 15, False),
        ("writer", 10, False),
        ("gateway", 5, False),
        ("gateway", 21, False),
    ],
)
def test_a_connection_that_was_cut(killed, began, is_explained):
    found = judging.of_breaks([Break("api", began, began + 1, "reset")], [Outage(killed, 10, 11, 20)])
    assert_says(found, None if is_explained else "no kill explains it")


def test_what_a_role_printed():
    assert_says(judging.of_output("api", '{"level":"info","message":"Refused"}'), None)
    assert_says(judging.of_output("api", '{"level":"error","message":"A why request failed"}'), "why request")
    assert_says(judging.of_output("gateway", '{"level":"error","msg":"dial tcp"}\npanic: nil'), "panic")


@pytest.mark.parametrize(
    ("mib_at", "said"),
    [
        (lambda second: min(50 + second, 150), None),
        (lambda second: 100 + 60 * (second == 280), None),
        (lambda second: 100 + second / 8, "not level"),
        (lambda second: 0, "could not be measured"),
    ],
    ids=["caches fill", "one spike", "a leak", "no process"],
)
def test_memory(mib_at, said):
    samples = [Sample(second, {"api": mib_at(second)}) for second in range(0, 300, 5)]
    assert_says(judging.of_memory(samples, ["api"], 0, 300), said)


@pytest.mark.parametrize(
    ("sizes", "said"),
    [([5, 35, 60, 48, 48, 48], None), ([35, 200, 35], "reached 200"), ([35, 60, 70], "stayed at 70"), ([], "measured")],
)
def test_the_write_ahead_log(sizes, said):
    assert_says(judging.of_wal([Sample(at, {"cairn.db-wal": size}) for at, size in enumerate(sizes)]), said)
