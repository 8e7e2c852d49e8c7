import pytest

from cairn.contract.caller import Caller
from tests.support.requests import asserting, code, draft, inferred, step, text, told, values

AGENT = Caller().as_agent()


@pytest.mark.parametrize(
    "value",
    [
        text("Привет 🙂\n\tline two "),
        {"kind": "instant", "at": "2026-03-01T09:30:00.000Z"},
        {"kind": "reference", "entity": "service:billing"},
        {"kind": "quantity", "amount": 2.5, "unit": "GiB"},
        {"kind": "quantity", "amount": 2**62 + 1, "unit": "bytes"},
        {"kind": "flag", "flag": False},
    ],
)
def test_every_field_comes_back(engine, value):
    fields = {
        "provenance": {"kind": "observed", "command": "cat Makefile", "session": "s-7"},
        "validity": {"kind": "reverify", "command": "make -n test", "staleAfterSeconds": 60},
        "confidence": 0,
        "validFrom": "2026-01-01T00:00:00.000Z",
        "validTo": "2030-01-01T00:00:00.000Z",
        "evidence": [{"path": "Makefile", "quote": "test:\n\tpytest -q", "lines": [3, 4]}],
    }
    fact = engine.send({**asserting(value, **fields), "context": {"project": "host/shop"}})["fact"]
    server_set = {"id": "f-0001", "assertedAt": "2026-06-01T00:00:00.000Z", "supersedes": None, "actor": "local"}
    assert fact == {**draft(value, **fields), **server_set, "project": "host/shop"}
    assert engine.belief("f-0001")["current"] == fact


def test_fail_names_the_fact_in_the_way(engine):
    engine.tell("make test")
    error = engine.send(asserting("just test", "fail"))["error"]
    assert (error["code"], error["remedy"]["kind"]) == ("conflict", "use-supersede")
    assert error["remedy"]["current"]["id"] == "f-0001"
    assert "new idempotencyKey" in error["message"]
    assert engine.position == 1


def test_fail_passes_outside_the_occupied_interval(engine):
    engine.tell("20", validFrom="2026-01-01")
    engine.tell("18", "fail", validFrom="2024-01-01", validTo="2026-01-01")
    assert values(engine.recall(validAt="2025-12-31T23:59:59.999Z")) == ["18"]
    assert values(engine.recall(validAt="2026-01-01")) == ["20"]


def test_supersede_displaces_every_visible_value(engine):
    engine.tell("redis", "add")
    engine.tell("postgres", "add")
    assert values(engine.recall()) == ["redis", "postgres"]
    response = engine.send(asserting("sqlite"))
    assert (response["displaced"], response["fact"]["supersedes"]) == (["f-0001", "f-0002"], "f-0002")
    assert values(engine.recall()) == ["sqlite"]


def test_a_backfill_stops_where_the_next_fact_begins(engine):
    engine.tell("22", validFrom="2026-01-01")
    backfill = engine.send(asserting("20", validFrom="2024-01-01"))
    assert (backfill["fact"]["validTo"], backfill["displaced"]) == ("2026-01-01T00:00:00.000Z", [])
    assert values(engine.recall()) == ["22"]
    assert values(engine.recall(validAt="2025-01-01")) == ["20"]


def test_a_backfill_that_names_the_current_fact_corrects_it(engine):
    current = engine.tell("22", validFrom="2026-01-01")
    before = engine.wait(1)
    engine.wait(1)
    engine.send({**asserting("20", validFrom="2024-01-01"), "ifCurrent": current})
    assert values(engine.recall()) == ["20"]
    assert values(engine.recall(knownAt=before)) == ["22"]


def test_a_bounded_supersede_hides_only_its_own_interval(engine):
    first = engine.tell("Porto", validFrom="2020-01-01")
    engine.tell("Braga", validFrom="2023-01-01", validTo="2024-01-01")
    assert [values(engine.recall(validAt=f"{y}-06-01")) for y in (2022, 2023, 2024)] == [
        ["Porto"],
        ["Braga"],
        ["Porto"],
    ]
    assert engine.belief(first)["effective"] == {"from": "2024-01-01T00:00:00.000Z", "to": None}


def test_if_current_is_compare_and_swap(engine):
    first = engine.tell("1")
    assert engine.send({**asserting("2"), "ifCurrent": first})["kind"] == "asserted"
    lost = engine.send({**asserting("3"), "ifCurrent": first})
    assert (code(lost), lost["error"]["remedy"]["current"]["id"]) == ("conflict", "f-0002")
    elsewhere = engine.send({**asserting("3", attribute="other"), "ifCurrent": "f-0002"})
    assert (code(elsewhere), elsewhere["error"]["remedy"]["current"]) == ("conflict", None)


@pytest.mark.parametrize("mode", ["add", "dispute"])
def test_a_value_already_there_is_confirmed_whatever_its_unicode_form(engine, mode):
    first = engine.tell("caf\u00e9", entity="place:\u00e9")
    again = engine.send(asserting("cafe\u0301", mode, entity="place:e\u0301", confidence=0.5))
    assert (again["fact"]["id"], again["confirmed"]) == (first, True)
    assert "keeps its own" in again["notices"][0]
    assert engine.belief(first)["assurance"]["confirmations"] == 1


def test_a_value_is_added_only_where_it_is_not_yet(engine):
    first = engine.tell("redis", "add", validFrom="2026-01-01", validTo="2030-01-01")
    assert engine.tell("redis", "add") == first
    earlier = engine.send(asserting("redis", "add", validFrom="2024-01-01"))
    assert (earlier["fact"]["validTo"], earlier["confirmed"]) == ("2026-01-01T00:00:00.000Z", False)
    assert [values(engine.recall(validAt=f"{year}-01-01")) for year in (2025, 2027, 2031)] == [["redis"]] * 3


def test_what_a_restatement_cannot_change_is_said(engine):
    premise = engine.tell(attribute="premise")
    engine.tell("x", "add")
    again = engine.send(asserting("x", "add", validTo="2027-01-01", provenance=inferred(premise)))
    assert "keeps its own validTo, premises" in again["notices"][0]


def test_a_dispute_with_too_many_facts_is_refused(engine):
    engine.write("batch", requests=[step(str(n), "add") for n in range(101)])
    assert code(engine.send(asserting("x", "dispute"))) == "too-large"


def test_disputes_name_each_other_until_one_goes(engine):
    first, second = engine.tell("20"), engine.tell("22", "dispute")
    assert (engine.belief(first)["disputedBy"], engine.belief(second)["disputedBy"]) == ([second], [first])
    engine.write("retract", factId=second)
    assert engine.belief(first)["disputedBy"] == []


def test_only_a_person_reviews_and_an_agent_can_only_dispute_it(engine):
    fact = engine.tell("20")
    review = {"factId": fact, "provenance": told(), "reviewed": True}
    assert code(engine.write("confirm", AGENT, **review)) == "forbidden"
    assert code(engine.write("batch", AGENT, requests=[{"kind": "confirm", **review}])) == "forbidden"
    assert engine.write("confirm", **review)["trust"] == "human-reviewed"

    attempt = engine.send(asserting("22"), AGENT)
    assert (attempt["displaced"], attempt["disputes"]) == ([], [fact])
    assert values(engine.recall()) == ["20", "22"]
    engine.tell("24")
    assert values(engine.recall()) == ["24"]


def test_a_project_sees_its_own_facts_and_the_shared_ones(engine):
    engine.tell("shop", project="host/shop")
    engine.tell("blog", project="host/blog")
    engine.tell("tabs", project="host/shop", attribute="indent", shared=True)
    assert values(engine.recall(project="host/shop")) == ["shop", "tabs"]
    assert values(engine.recall(context={"project": "host/blog"})) == ["blog", "tabs"]
    assert values(engine.recall(project="*", context={"project": "host/blog"})) == ["shop", "blog", "tabs"]
    assert [engine.send({"kind": "stats", "project": p})["facts"] for p in ("host/shop", "host/x", "*")] == [2, 1, 3]


def test_an_assert_goes_to_the_slot_that_its_recall_finds(engine):
    engine.tell("shared", attribute="a")
    assert engine.send({**asserting("new", attribute="a"), "project": "host/shop"})["fact"]["project"] is None

    engine.tell("shop", project="host/shop")
    assert engine.send(asserting("from nowhere"))["fact"]["project"] == "host/shop"
    unshared = engine.send({**asserting("x", shared=True), "project": "host/shop"})
    assert unshared["notices"][0].startswith("Not shared")

    engine.tell("blog", project="host/blog")
    refused = engine.send(asserting("which?"))["error"]
    assert refused["remedy"]["projects"] == ["host/blog", "host/shop"]
    assert "host/blog, host/shop" in refused["message"]


@pytest.mark.parametrize(
    ("field", "name", "expected"),
    [
        ("attribute", "tests.cmd", ["test.command"]),
        ("attribute", "testCommand", ["test.command"]),
        ("attribute", "test.comand", ["test.command"]),
        ("attribute", "lint.command", []),
        ("entity", "acme/shop", ["repo:acme/shop"]),
        ("entity", "Repo:Acme/Shop", ["repo:acme/shop"]),
        ("entity", "repo:acme/blog", []),
        ("entity", "repo:acme/shop2", []),
    ],
)
def test_close_names_are_suggested(engine, field, name, expected):
    engine.tell()
    assert [s["name"] for s in engine.recall(field, **{field: name})["similar"]] == expected
    assert [s["name"] for s in engine.send(asserting(**{field: name}))["similar"]] == expected


def test_a_name_that_is_no_longer_used_is_not_suggested(engine):
    engine.write("retract", factId=engine.tell(attribute="tests.cmd"))
    assert engine.send(asserting())["similar"] == []
