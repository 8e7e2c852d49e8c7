"""The `github` source: its notes, and how it keeps up with a repository."""

import subprocess
import sys

import pytest

from cairn.ingest.github.closing import closed_issues
from cairn.ingest.github.conversations import GitHub
from cairn.ingest.github.repository import Repository
from cairn.ingest.source import Options, Piece
from tests.support.github import HOME, REPO, Reply, hub_fixture, refusal, sign_out  # noqa: F401
from tests.support.sources import Reader


@pytest.fixture
def reader(hub, tmp_path):
    return Reader(GitHub, tmp_path, repo=REPO)


def texts(*runs):
    return {note["text"] for run in runs for note in run.notes.values()}


def test_an_issue_and_its_comment(hub, reader):
    labels = [{"name": "payments"}, "bug"]
    issue = hub.issue(
        "Totals are off", "By a cent.\r\nAlways.", labels=labels, state="closed", state_reason="completed"
    )
    comment = hub.comment(issue, "It is the rounding.", author_association="NONE", user={"login": "bo"})
    thread, run = f"{HOME}/issues/1", reader.run()
    assert run.problems == []
    assert list(run.notes.values()) == [
        {
            "type": "issue",
            "source": thread,
            "thread": thread,
            "title": "Totals are off",
            "text": "By a cent.\nAlways.",
            "at": "2025-03-01T09:05:00.000Z",
            "author": "ana",
            "tags": ["bug", "payments"],
            "metadata": {"url": f"https://{thread}", "state": "closed", "stateReason": "completed"},
        },
        {
            "type": "comment",
            "source": f"{thread}#issuecomment-{comment['id']}",
            "thread": thread,
            "text": "It is the rounding.",
            "at": "2025-03-01T09:10:00.000Z",
            "author": "bo",
            "outsider": True,
            "metadata": {"url": comment["html_url"]},
        },
    ]


def test_a_comment_with_no_web_address_finds_its_thread(hub, reader):
    hub.comment(hub.issue("Totals are off", ""), "Rounding.", html_url=None, issue_url="/repos/acme/shop/issues/1")
    assert [note["thread"] for note in reader.run().notes.values()] == [f"{HOME}/issues/1"] * 2


def test_a_pull_request_and_all_that_is_said_in_it(hub, reader):
    pull = hub.pull("Round once", "Fixes #7", state="closed", merged_at="2025-03-02T00:00:00Z")
    comment, review = hub.comment(pull, "Thanks"), hub.review(pull, "Use Decimal", "CHANGES_REQUESTED")
    hub.review(pull, "", "APPROVED")
    hub.review(pull, "A draft", "PENDING")
    first = hub.review_comment(pull, "Not float")
    reply = hub.review_comment(pull, "Done", in_reply_to_id=first["id"], line=None)
    thread, run = f"{HOME}/pull/1", reader.run()
    assert run.problems == []
    assert {note["thread"] for note in run.notes.values()} == {thread}
    found = {name.removeprefix(thread): (it["type"], it["metadata"]) for name, it in run.notes.items()}
    assert [about.pop("url") for _, about in found.values()] == [f"https://{name}" for name in run.notes]
    merge = {"state": "merged", "mergeCommit": "f" * 40, "mergedAt": "2025-03-02T00:00:00Z"}
    place = {"path": "cart.py", "line": "12"}
    assert found == {
        "": ("pull-request", merge | {"closes": f"{HOME}/issues/7"}),
        f"#issuecomment-{comment['id']}": ("comment", {}),
        f"#pullrequestreview-{review['id']}": ("review", {"state": "changes_requested"}),
        f"#discussion_r{first['id']}": ("review-comment", place),
        f"#discussion_r{reply['id']}": ("review-comment", place | {"replyTo": f"{thread}#discussion_r{first['id']}"}),
    }


def test_an_open_pull_request_has_no_merge_commit(hub, reader):
    hub.pull("Round once")
    assert reader.run().notes[f"{HOME}/pull/1"]["metadata"] == {"url": f"https://{HOME}/pull/1", "state": "open"}


@pytest.mark.parametrize(
    ("fields", "author", "outsider", "confidence"),
    [
        ({"author_association": "OWNER"}, "ana", None, None),
        ({"author_association": "COLLABORATOR"}, "ana", None, None),
        ({"author_association": "CONTRIBUTOR"}, "ana", True, None),
        ({"author_association": None, "user": None}, "ghost", True, None),
        ({"user": {"login": "Copilot", "type": "Bot"}}, "Copilot", None, 0.3),
        ({"user": {"login": "renovate[bot]"}}, "renovate[bot]", None, 0.3),
    ],
)
def test_who_wrote_it(hub, reader, fields, author, outsider, confidence):
    hub.issue("Only a title", None, **fields)
    [note] = reader.run().notes.values()
    assert (note["author"], note.get("outsider"), note.get("confidence")) == (author, outsider, confidence)
    assert note["text"] == "Only a title"
    assert "trust" not in note


@pytest.mark.parametrize(
    ("body", "closes"),
    [
        ("Fixes #1, closes: #2 and RESOLVED GH-3. Fix #1", [1, 2, 3]),
        ("- **Fixes** #1\n> close Acme/Shop#2", [1, 2]),
        ("Fixes https://github.com/acme/shop/issues/1#issuecomment-5", [1]),
        ("Fixes <https://github.com/acme/shop/issues/1>, fixes [it](https://github.com/acme/shop/issues/2)", [1, 2]),
        ("Fixes other/Lib.js#4", ["github.com/other/lib.js/issues/4"]),
        ("Fixes [#4](https://github.com/other/lib/issues/4)", ["github.com/other/lib/issues/4"]),
        ("Fixes #1, #2", [1]),
        ("<!-- Say: fixes #9\n\nfixes #8 --> Fixes #1", [1]),
        ("`fixes #9` and fixes `x` #8 <code>fixes #7</code> <!-- fixes #6 -->", []),
        ("```\nfixes #9\n```\n\n    fixes #8\n\nFixes #1 `<!--` fixes #2", [1, 2]),
        ("See #9; prefix #8, hot-fix #7, fixes #6a, fixes\n\n#5", []),
    ],
)
def test_closing_keywords(body, closes):
    expected = [f"{HOME}/issues/{it}" if isinstance(it, int) else it for it in closes]
    assert closed_issues(Repository("", "github.com", REPO, HOME), body) == expected


def test_an_unchanged_rerun_is_a_few_304s(hub, reader):
    hub.page_size = 2
    for number in range(5):
        hub.comment(hub.issue(f"Issue {number}"), "A comment")
        hub.review(hub.pull(f"Pull {number}"), "A review")
        hub.reply(hub.discussion(f"Discussion {number}"), "A reply")
    assert len(reader.run().notes) == 30
    hub.statuses.clear()
    assert reader.run() == ([], [])
    assert hub.statuses == [304, 304, 304, 304, 200]


def test_additions_to_old_threads_and_edits_are_found(hub, reader):
    hub.page_size = 2
    issue, pull, discussion = hub.issue("Old"), hub.pull("Old"), hub.discussion("Old")
    comment = hub.comment(issue, "Before")
    for _ in range(6):
        hub.comment(hub.pull("Newer", "Newer"), "Newer")
    first = reader.run()
    hub.edit(comment, body="After")
    hub.review(pull, "A late review")
    hub.review_comment(pull, "A late remark")
    hub.reply(discussion, "A late reply")
    second = reader.run()
    assert texts(second) - texts(first) == {"After", "A late review", "A late remark", "A late reply"}
    source = f"{HOME}/issues/1#issuecomment-{comment['id']}"
    assert second.notes[source] == first.notes[source] | {"text": "After"}
    assert f"{HOME}/pull/4" not in second.notes


def test_changes_without_meaning_leave_notes_as_they_were(hub, reader):
    pull = hub.pull("Round once", labels=["a", "b"])
    remark = hub.review_comment(pull, "Not float")
    before = reader.run().notes
    hub.edit(pull, reactions={"+1": 3}, comments=9, merge_commit_sha="e" * 40, labels=["b", "a"])
    hub.edit(remark, line=40)
    assert reader.run().notes == before


def test_a_change_in_the_second_of_the_last_run_is_found(hub, reader):
    first = hub.issue("First")
    reader.run()
    hub.issue("Second", "Just as late", updated_at=first["updated_at"])
    assert "Just as late" in texts(reader.run())


@pytest.mark.parametrize("moved", range(6))
@pytest.mark.parametrize("change", ["edit", "delete"])
def test_nothing_is_lost_to_a_change_during_paging(hub, reader, change, moved):
    hub.page_size = 2
    issues = [hub.issue("Issue", f"Text {number}") for number in range(6)]
    act = {"edit": lambda: hub.edit(issues[moved], body="Edited"), "delete": lambda: hub.issues.remove(issues[moved])}
    hub.on(r"/issues\?.*&page=2", act[change])
    assert texts(reader.run(), reader.run()) >= {issue["body"] for issue in hub.issues}


def test_a_run_that_is_killed_anywhere_is_finished_by_the_next(hub, tmp_path):
    hub.page_size = 2
    for number in range(3):
        hub.review(hub.pull("Pull", f"Pull {number}"), f"Review {number}")
    hub.reply(hub.discussion("Discussion"), "Reply")
    whole = Reader(GitHub, tmp_path, repo=REPO).run()
    for stop in range(1, len(whole.pieces), 2):
        reader = Reader(GitHub, tmp_path, repo=REPO)
        assert reader.run(stop_after=stop).notes | reader.run().notes == whole.notes
        assert not [key for key in reader.cursors if ":" in key]


def test_a_resumed_run_skips_what_is_stored_and_finds_what_is_new(hub, reader):
    hub.page_size = 2
    for number in range(10):
        hub.issue("Issue", f"Text {number}")
    first = reader.run(stop_after=9)
    hub.issue("Issue", "Meanwhile")
    second = reader.run()
    assert len(texts(first, second)) == 11
    assert "Text 8" not in texts(second)
    assert reader.run().pieces == []


def test_since_and_then_the_whole_history(hub, reader, tmp_path):
    for word in ("Old", "New"):
        hub.comment(hub.issue(word, f"{word} issue"), f"{word} comment")
        hub.pull(word, f"{word} pull")
        hub.discussion(word, f"{word} discussion")
        hub.later(days=10)
    recent = Reader(GitHub, tmp_path, repo=REPO, since="2025-03-05T00:00:00.000Z")
    assert texts(recent.run()) == {"New issue", "New comment", "New pull", "New discussion"}
    assert recent.run().pieces == []
    reader.cursors = recent.cursors
    assert len(texts(reader.run())) == 8
    assert reader.run().pieces == []


def test_a_malformed_record_is_named_and_the_rest_is_read(hub, reader):
    good = hub.issue("Good")
    listed = [good | {"number": 2, "title": 5}, good | {"number": 3, "created_at": "soon"}, "junk", None, good]
    hub.on(r"/issues\?", Reply(body=listed))
    hub.review(pull := hub.pull("Pull"), "Bad", user=[])
    hub.review(pull, "Fine")
    run = reader.run()
    assert len(run.notes) == 3
    assert [problem.is_failure for problem in run.problems] == [True] * 5
    assert (f"{HOME} issues (3)", "GitHub sent a record that has no time in `created_at`.", True) in run.problems


@pytest.mark.parametrize(
    ("reply", "cause", "is_failure"),
    [
        (refusal(403, "Resource not accessible by integration"), "403 (Resource not accessible", True),
        (refusal(410, "Issues are disabled for this repo"), "Issues are disabled", False),
        (Reply(body=b"<html>Sign in</html>"), "not JSON", True),
        (Reply(body={}), "not a list", True),
    ],
)
def test_a_listing_that_fails_stops_no_other_and_is_tried_again(hub, reader, reply, cause, is_failure):
    hub.issue("Issue", "An issue")
    hub.pull("Pull", "A pull")
    hub.on(r"/issues\?", reply)
    run = reader.run()
    [problem] = run.problems
    assert (problem.name, problem.is_failure, texts(run)) == (f"{HOME} issues", is_failure, {"A pull"})
    assert cause in problem.cause
    assert texts(reader.run()) == {"An issue"}


def test_reviews_that_cannot_be_read_stay_due(hub, reader):
    for number in range(6):
        hub.review(hub.pull("Pull"), f"Review {number}")
    hub.on("/pulls/6/reviews", refusal(404))
    hub.on("/reviews", refusal(403), times=3)
    assert [problem.is_failure for problem in reader.run().problems] == [False, True, True, True, True]
    assert texts(reader.run()) == {f"Review {number}" for number in range(5)}


def test_a_listing_that_github_cuts_short_is_reported(hub, reader, monkeypatch):
    monkeypatch.setattr("cairn.ingest.github.listing._RECORDS_LISTED_MAX", 4)
    hub.page_size = 2
    for _ in range(4):
        hub.issue("Issue")
    assert ["oldest may be missing" in problem.cause for problem in reader.run().problems] == [True]


def test_a_discussion_with_pages_of_comments_and_replies(hub, reader):
    hub.page_size = 2
    discussion = hub.discussion("How to round?", labels={"nodes": [{"name": "money"}]})
    comments = [hub.reply(discussion, f"Comment {number}", isAnswer=number == 2) for number in range(3)]
    for number in range(5):
        hub.reply(discussion, f"Reply {number}", to=comments[2])
    thread, run = f"{HOME}/discussions/1", reader.run()
    opening, *rest = run.notes.values()
    assert (opening["type"], opening["source"], opening["tags"]) == ("discussion", thread, ["money"])
    assert [(note["type"], note["thread"]) for note in rest] == [("comment", thread)] * 8
    assert [note["text"] for note in rest if note["metadata"].get("answer") == "true"] == ["Comment 2"]
    assert rest[-1]["metadata"]["replyTo"] == f"{thread}#discussioncomment-{comments[2]['id']}" == rest[2]["source"]


@pytest.mark.parametrize("cause", ["token", "switched off", "missing"])
def test_discussions_that_are_not_offered_are_no_failure(hub, reader, cause, monkeypatch, tmp_path):
    hub.issue("Issue")
    hub.has_discussions = cause != "switched off"
    hub.on("/graphql", refusal(404), times=cause == "missing")
    if cause == "token":
        sign_out(monkeypatch, tmp_path)
    run = reader.run()
    [problem] = run.problems
    assert (problem.name, problem.is_failure, len(run.notes)) == (f"{HOME} discussions", False, 1)
    assert cause in problem.cause


def test_an_error_of_graphql_is_a_failure(hub, reader):
    hub.on("/graphql", Reply(body={"data": None, "errors": [{"type": "FORBIDDEN", "message": "Not accessible"}]}))
    assert reader.run().problems == [(f"{HOME} discussions", "GitHub answered: Not accessible", True)]


def test_it_is_polled_and_never_chosen_by_sync(hub, tmp_path):
    source = GitHub(Options(tmp_path, repo=REPO))
    assert (source.watched, GitHub.fits(tmp_path), hub.requests) == ([], False, [])
    assert all(isinstance(item, Piece) and not item.notes for item in source.read({}))


def test_loading_the_sources_loads_no_heavy_library():
    code = "import sys, cairn.ingest.github.conversations, cairn.ingest.github.actions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"httpx2", "markdown_it", "pydantic"} & set(loaded)
