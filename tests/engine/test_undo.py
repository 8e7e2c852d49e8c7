from cairn.contract.caller import Caller
from tests.support.engine import DAY
from tests.support.requests import asserting, inferred, key, step, told, values


def test_undo_voids_one_session_and_leaves_the_others(engine):
    for name in "abc":
        engine.tell(f"good {name}", attribute=name)
    engine.tell("bad", attribute="a", provenance=told("rogue"))
    engine.write("retract", factId="f-0002", session="rogue")
    engine.write("end", factId="f-0003", session="rogue")
    derived = engine.tell("so", attribute="d", provenance=inferred("f-0004"))
    engine.ledger.activity.record([("f-0004", "victim"), ("f-0004", "rogue"), ("f-0001", "safe")], 0, engine.now)
    before = engine.wait(1)
    engine.wait(1)

    preview = engine.send({"kind": "undo", "session": "rogue", "reason": "wrong branch", "dryRun": True})
    assert (engine.position, values(engine.recall())) == (7, ["bad", "so"])
    undone = engine.write("undo", session="rogue")
    assert undone == {**preview, "dryRun": False}
    assert (undone["voided"], undone["removed"], undone["restored"]) == (3, ["f-0004"], ["f-0001", "f-0002", "f-0003"])
    assert (undone["derived"], undone["shownTo"]) == ([derived], ["victim"])
    assert values(engine.recall()) == ["good a", "good b", "good c", "so"]
    assert values(engine.recall(knownAt=before)) == ["bad", "so"]


def test_a_write_is_found_under_any_of_its_sessions(engine):
    for session in ("request", "provenance", "context"):
        write = asserting(attribute=session, provenance=told("provenance"))
        engine.send({**write, "session": "request", "context": {"session": "context"}})
        assert engine.send({"kind": "changes"})["events"][-1]["session"] == "request"
        assert engine.write("undo", session=session)["voided"] == 1
    engine.write("batch", session="outer", requests=[step()])
    assert engine.write("undo", session="outer")["voided"] == 1


def test_a_value_that_another_session_asserted_too_stands(engine):
    fact = engine.tell("redis", "add", provenance=told("first"))
    engine.tell("redis", "add", provenance=told("second"))
    assert engine.write("undo", session="first")["kept"] == [fact]
    assert values(engine.recall()) == ["redis"]
    assert engine.write("undo", session="second")["removed"] == [fact]
    assert values(engine.recall()) == []


def test_an_undo_is_undone_with_the_session_that_made_it(engine):
    engine.tell(provenance=told("good"))
    engine.write("undo", session="good", context={"session": "rogue"})
    assert values(engine.recall()) == []
    assert engine.write("undo", session="rogue")["restored"] == ["f-0001"]


def test_a_second_undo_holds_when_the_first_is_undone(engine):
    engine.tell(provenance=told("bad"))
    for undoer in ("first", "second"):
        engine.write("undo", session="bad", context={"session": undoer})
    assert engine.write("undo", session="first")["restored"] == []


def test_a_dispute_goes_with_the_session_that_raised_it(engine):
    first, second = engine.tell("a"), engine.tell("b", "add")
    assert engine.send(asserting("b", "dispute", provenance=told("doubter")))["disputes"] == [first]
    assert engine.belief(first)["disputedBy"] == [second]
    engine.write("undo", session="doubter")
    assert [belief["disputedBy"] for belief in engine.recall()["beliefs"]] == [[], []]


def test_a_session_is_found_throughout_a_long_log(engine):
    for turn in range(5):
        engine.tell(attribute=f"a{turn}", provenance=told("sparse"))
        engine.write("batch", requests=[step(entity=f"e{n}") for n in range(500)])
    assert engine.write("undo", session="sparse")["voided"] == 5


def test_undoing_oneself_twice_brings_nothing_back(engine):
    engine.tell()
    engine.write("undo", session="s-1", context={"session": "s-1"})
    again = engine.write("undo", session="s-1", context={"session": "s-1"})
    assert (again["voided"], again["notices"]) == (0, ["This session is already undone."])
    assert engine.write("undo", session="typo")["notices"] == ["This session has written nothing."]
    assert (values(engine.recall()), engine.position) == ([], 3)


def test_only_an_administrator_undoes_another_actor(engine):
    engine.send(asserting(), Caller(actor="ana"))
    refused = engine.write("undo", Caller(actor="bo", administrator=False))
    assert refused["voided"] == 0 and "somebody else's" in refused["notices"][0]
    assert engine.write("undo", Caller(actor="bo"))["voided"] == 1


def test_a_dry_run_leaves_its_key_free(engine):
    engine.tell()
    request = {"kind": "undo", "idempotencyKey": key(), "session": "s-1", "reason": "why"}
    engine.send({**request, "dryRun": True})
    assert engine.send(request)["voided"] == 1


def test_long_lists_and_unrecorded_reads_are_said_so(engine):
    engine.write("batch", requests=[step(entity=f"e{n}") for n in range(300)])
    engine.ledger.activity.record([], 5, engine.now)
    undone = engine.write("undo")
    assert (undone["voided"], len(undone["removed"])) == (300, 200)
    assert ["may be incomplete" in undone["notices"][0], "200 of 300" in undone["notices"][1]] == [True, True]


def test_old_reads_are_forgotten_and_said_to_be(engine):
    fact = engine.tell()
    engine.ledger.activity.record([(fact, "long ago")], 0, engine.now)
    engine.wait(91 * DAY)
    engine.ledger.activity.record([(fact, "lately")], 0, engine.now)
    undone = engine.write("undo")
    assert (undone["shownTo"], "may be incomplete" in undone["notices"][0]) == (["lately"], True)
