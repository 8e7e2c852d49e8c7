"""What `why` joins to a commit, and what it leaves out."""

import json

import pytest

from cairn.memory.reads import ids_shown
from tests.support.github import HOME

SHA, MERGE, OTHER = "a1" * 20, "b2" * 20, "c3" * 20
PATH, LINE = "src/pay.py", "retries = limit(3)"
AT = "2025-03-04T12:00:00Z"


@pytest.fixture
def note(engine):
    return lambda text, project=HOME, **fields: engine.remember(text, project, **{"at": "2025-03-01", **fields})


@pytest.fixture
def pull(note):
    def opened(number, **metadata):
        source = f"{HOME}/pull/{number}"
        metadata = {"state": "merged", **metadata}
        return note("Details", type="pull-request", source=source, thread=source, metadata=metadata)

    return opened


@pytest.fixture
def ask(engine):
    def asked(most=None, **commit):
        commit = {"sha": SHA, "message": "Retry", "author": "Ana", "at": AT, "path": PATH, "line": 40} | commit
        context = {"project": HOME, "blame": {"commits": [commit], "text": LINE}}
        response = engine.send({"kind": "why", "path": PATH, "line": 7, "maxBytes": most, "context": context})
        assert response["kind"] == "explained", response
        return response

    return asked


def listed(response, *kinds):
    return [item["id"] for item in response["items"] if not kinds or item["type"] in kinds]


@pytest.mark.parametrize(
    ("metadata", "commit", "is_found"),
    [
        ({"mergeCommit": SHA}, {}, True),
        ({}, {"message": "Retry (#14)\n\nTwice."}, True),
        ({"mergeCommit": MERGE}, {"merges": [{"sha": MERGE, "subject": "Land it"}]}, True),
        ({}, {"merges": [{"sha": MERGE, "subject": "Merge pull request #14 from a/b"}]}, True),
        ({"mergeCommit": MERGE, "mergedAt": AT}, {"rebasedWith": [OTHER, MERGE], "committedAt": AT}, True),
        ({"mergeCommit": MERGE, "mergedAt": "2025-03-05"}, {"rebasedWith": [MERGE], "committedAt": AT}, False),
        ({"mergeCommit": MERGE}, {"message": "Retry (#3)", "merges": [{"sha": MERGE, "subject": "Release"}]}, False),
        ({}, {"message": 'Revert "Retry (#14)"'}, False),
        ({}, {"message": "Retry, unlike #14"}, False),
    ],
)
def test_a_pull_request_is_found_however_it_was_merged(pull, ask, metadata, commit, is_found):
    request = pull(14, **metadata)
    assert listed(ask(**commit)) == [request] * is_found


def test_issues_and_the_review_come_with_it_and_the_nearest_remark_first(engine, note, pull, ask):
    closed, fixed, _ = (note(f"Issue {n}", type="issue", source=f"{HOME}/issues/{n}", outsider=True) for n in (1, 2, 3))
    request = pull(14, mergeCommit=SHA, closes=f"{HOME}/issues/1")
    said = {"thread": f"{HOME}/pull/14", "type": "review-comment"}
    elsewhere, far, near = (
        note(f"On {path} {line}", **said, metadata={"path": path, "line": line})
        for path, line in (("pay.py", "40"), (PATH, "3"), (PATH, "41"))
    )
    note("Coverage fell", thread=said["thread"], type="comment", confidence=0.3)
    engine.write("forget", noteId=note("Taken back", **said, metadata={"path": PATH}))
    response = ask(message="Retry\n\nFixes #2. Does not fix #3.")
    assert listed(response) == ids_shown(response) == [request, closed, fixed, near, far, elsewhere]
    assert [item.get("outsider") for item in response["items"][:2]] == [None, True]


def test_decisions_and_notes_must_name_the_file_or_the_change(engine, note, pull, ask):
    pull(14, mergeCommit=SHA)
    record = note("# Retries\n\nSee [it](../../src/pay.py).", type="decision", status="superseded")
    mined = note("In src/pay.py:7 we chose retries over a queue because the bank is idempotent.")
    named = [note(text) for text in (f"{SHA[:8]} broke staging", "PR #14 needs a flag", "Ask Bo about `src/pay.py`.")]
    for text in ("lib/src/pay.py is old", "src/pay.pyc", "pay.py in src", "Step #14", "PR #141", f"{SHA[:7]}ff"):
        note(text, type="decision")
    note("src/pay.py is slow", project="github.com/acme/other", type="decision")
    note("The layout: src/pay.py pays.", type="document")
    engine.mine()
    response = ask()
    assert set(listed(response, "decision")) == {record, mined}
    assert listed(response, "note") == named
    assert {item["id"]: item["freshness"] for item in response["items"]}[record] == "stale"


def test_a_lesson_comes_with_the_issue_that_it_was_mined_from(engine, note, pull, ask):
    issue = note("Checkout crashes with KeyError: 'cart'", type="issue", source=f"{HOME}/issues/1")
    pull(14, mergeCommit=SHA, closes=f"{HOME}/issues/1")
    assert "not mined yet" in ask()["notices"][-1]
    engine.mine()
    assert listed(ask(), "lesson") == [issue]


def test_facts_that_cite_the_file_and_those_on_the_line_first(engine, ask):
    def cite(attribute, path=PATH, project=HOME, **cited):
        return engine.tell(attribute=attribute, project=project, evidence=[{"path": path, **cited}])

    on_line, on_file, moved_in, moved_out = cite("a", lines=[5, 9]), cite("b"), cite("c", "x.py"), cite("d")
    cite("e", project="github.com/acme/other")
    engine.write("retract", factId=cite("f"))
    for fact, path in ((moved_in, PATH), (moved_out, "x.py")):
        engine.write("confirm", factId=fact, provenance={"kind": "told", "by": "Ana"}, evidence=[{"path": path}])
    response = ask()
    assert listed(response) == [each["factId"] for each in response["toCheck"]] == [on_line, moved_in, on_file]


def test_the_conversation_that_wrote_the_line_else_those_shortly_before(note, ask):
    def talk(at, change="+ pass", file=PATH):
        turn = {"thread": f"claude:{at}{file}", "at": at}
        note("An earlier wish", type="prompt", **turn)
        prompt = note("Make it retry", type="prompt", **turn)
        note(f"Edited {file}\n{change}", type="edit", metadata={"files": file}, **turn)
        note("A later wish", type="prompt", **turn)
        return prompt

    early, recent = talk("2025-03-04T08:00:00Z"), talk("2025-03-04T11:00:00Z")
    talk("2025-03-02"), talk("2025-03-04T13:00:00Z", f"+ {LINE}"), talk("2025-03-04T11:00:00Z", file=f"lib/{PATH}")
    assert listed(ask()) == [recent, early]
    assert listed(ask(previousAt="2025-03-04T09:00:00Z")) == [recent]
    writer = talk("2025-02-20", f"- retries = 1\n+     {LINE}")
    assert listed(ask()) == [writer]


def test_with_no_checkout_the_stored_commits_answer(engine, note, pull):
    request = pull(14)
    for day, sha, subject, file in ((1, SHA, "Pay (#14)", PATH), (2, MERGE, "Retry (#15)", PATH), (3, OTHER, "", "x")):
        text, metadata = f"{subject}\n\nFiles:\n{file}\nlib/{PATH}", {"files": f"{file}\nlib/{PATH}"}
        note(text, type="commit", source=f"git:{sha}", at=f"2025-03-0{day}", metadata=metadata)
    response = engine.send({"kind": "why", "path": f"./{PATH}", "line": 7, "project": HOME})
    assert [(each["sha"], each["pullRequest"]) for each in response["commits"]] == [(MERGE, 15), (SHA, 14)]
    assert listed(response) == [request]
    assert "line 7 was not traced" in response["notices"][0]
    assert "#15. Add them with: cairn ingest github" in response["notices"][1]
    for path in ("src/pay.py", '"*', "_", "日本/語.py"):
        assert engine.send({"kind": "why", "path": path, "project": "other"})["commits"] == []


def test_an_answer_is_bounded_and_counts_what_it_leaves_out(note, pull, ask):
    request = pull(14, mergeCommit=SHA)
    for number in range(8):
        note(f"Remark {number} " * 99, thread=f"{HOME}/pull/14", type="review-comment", metadata={"path": PATH})
    whole, cut = ask(), ask(most=2000)
    assert (len(whole["items"]), whole["omitted"]) == (6, 3)
    assert len(json.dumps(cut, separators=(",", ":"))) <= 2000
    assert (listed(cut)[0], len(cut["items"]) + cut["omitted"]) == (request, 9)
