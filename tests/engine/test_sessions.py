"""`sessions`: who wrote what."""

from tests.support.requests import remembering


def note(engine, session, agent="codex", project="shop", text=None):
    context = {"session": session, "agent": agent, "project": project}
    engine.send({**remembering(text or f"Note {engine.position}"), "context": context})


def names(engine, **fields):
    pages = engine.pages({"kind": "sessions", "limit": 2, **fields})
    return [session["id"] for page in pages for session in page["sessions"]]


def test_sessions_come_latest_first_by_agent_project_and_time(engine):
    note(engine, "a", text="The checkout service depends on ledger.")
    note(engine, "b", "cursor")
    then = engine.wait(1)
    engine.wait(1)
    note(engine, "c", project="blog")
    note(engine, "a")
    engine.mine()
    assert names(engine) == ["a", "c", "b"]
    assert names(engine, agent="codex") == ["a", "c"]
    assert names(engine, project="shop") == ["a", "b"]
    assert names(engine, knownAt=then) == names(engine, validAt=then) == ["b", "a"]
    assert engine.send({"kind": "sessions", "agent": "codex"})["agents"] == ["codex", "cursor"]


def test_one_session_has_its_events_and_says_when_it_is_undone(engine):
    facts = [engine.tell(value) for value in "abc"]
    engine.write("retract", factId=facts[2])
    then = engine.wait(1)
    engine.wait(1)
    engine.write("undo", session="s-1")
    pages = list(engine.pages({"kind": "sessions", "id": "s-1", "limit": 3}))
    events = [(event["kind"], event["fact"]["id"], event["undone"]) for page in pages for event in page["events"]]
    assert events == [("retracted", facts[2], True), *(("asserted", fact, True) for fact in facts[::-1])]
    [session] = pages[0]["sessions"]
    assert (session["counts"], session["undone"]) == ({"asserted": 3, "retracted": 1}, True)
    assert not engine.send({"kind": "sessions", "id": "s-1", "knownAt": then})["sessions"][0]["undone"]
    assert engine.send({"kind": "sessions", "id": "nobody"})["events"] == []
