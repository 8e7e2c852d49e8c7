"""The `cicd` source: a note for each completed attempt of a run."""

import pytest

from cairn.ingest.github.actions import Actions
from tests.support.github import HOME, REPO, Reply, hub_fixture, job_log, refusal, sign_out  # noqa: F401
from tests.support.sources import Reader

LOG = job_log("collected 3 items", "\x1b[31mE   KeyError: 'price'\x1b[0m")


@pytest.fixture
def reader(hub, tmp_path):
    return Reader(Actions, tmp_path, repo=REPO)


def source(run, attempt=1):
    return f"{HOME}/actions/runs/{run['id']}" + (f"/attempts/{attempt}" if attempt > 1 else "")


def test_a_red_run(hub, reader):
    name = source(hub.run("failure", LOG))
    run = reader.run()
    assert run.problems == []
    assert run.notes[name] == {
        "type": "ci-run",
        "source": name,
        "thread": f"{HOME}/actions/workflows/7/acme/shop:main",
        "title": "CI failed on main",
        "text": "CI failed on main at aaaaaaa: Round prices\n\n## Job test failed at step Run tests\n\n"
        "```\n$ pytest\ncollected 3 items\nE   KeyError: 'price'\nProcess completed with exit code 1.\n```",
        "at": "2025-03-01T09:05:00.000Z",
        "author": "ana",
        "outsider": True,
        "metadata": {
            "conclusion": "failure",
            "sha": "a" * 40,
            "branch": "main",
            "workflow": "CI",
            "commitMessage": "Round prices\n\nTo cents.",
            "url": f"https://{name}",
            "error": "E   KeyError: 'price'",
        },
    }
    assert ["authorization" in request.headers for request in hub.storage.requests] == [False]


def test_other_runs_cost_no_request_and_weigh_little(hub, reader):
    hub.run()
    hub.run("cancelled", head_commit=None, head_repository=None, head_branch=None, actor=None)
    notes = reader.run().notes.values()
    assert {note["text"] for note in notes} == {
        "CI passed on main at aaaaaaa: Round prices",
        "CI was cancelled at aaaaaaa.",
    }
    assert [(note["confidence"], "error" in note["metadata"]) for note in notes] == [(0.3, False)] * 2
    assert len(hub.requests) == 1


def test_a_thread_for_each_workflow_branch_and_fork(hub, reader):
    for fields in ({}, {}, {"workflow_id": 8}, {"head_branch": "fix"}, {"head_repository": {"full_name": "bo/shop"}}):
        hub.run(**fields)
    assert len({note["thread"] for note in reader.run().notes.values()}) == 4


def test_an_unchanged_rerun_asks_only_about_the_last_month(hub, reader):
    hub.page_size = 3
    for _ in range(20):
        hub.run()
        hub.later(days=10)
    hub.run(None)
    assert len(reader.run().notes) == 20
    hub.statuses.clear()
    assert reader.run() == ([], [])
    assert hub.statuses == [304, 304]
    assert sum(key.startswith("run:") for key in reader.cursors) == 4
    new = hub.run()
    assert list(reader.run().notes) == [source(new)]


def test_more_runs_than_a_filtered_list_gives(hub, reader):
    for _ in range(1050):
        hub.run()
    assert len(reader.run().notes) == 1050


def test_a_run_in_progress_is_read_when_it_ends(hub, reader):
    hub.page_size = 2
    slow = hub.run(None)
    for _ in range(5):
        hub.later(days=8)
        hub.run()
    assert source(slow) not in reader.run().notes
    hub.finish(slow, "timed_out", LOG)
    assert {name: note["title"] for name, note in reader.run().notes.items()} == {source(slow): "CI timed out on main"}


def test_every_attempt_is_a_note_with_its_own_log(hub, reader):
    hub.page_size = 2
    flaky = hub.run("failure", LOG)
    for _ in range(5):
        hub.later(days=5)
        hub.run()
    reader.run()
    hub.rerun(flaky, "failure", job_log("TimeoutError: db"))
    hub.rerun(flaky, None)
    [(name, second)] = reader.run().notes.items()
    assert (name, second["metadata"]["error"]) == (source(flaky, 2), "TimeoutError: db")
    assert "KeyError" not in second["text"]
    hub.finish(flaky, "success")
    [(name, third)] = reader.run().notes.items()
    assert (name, third["thread"], third["metadata"]["conclusion"]) == (source(flaky, 3), second["thread"], "success")
    assert third["at"] > second["at"] > "2025-03-26"


def test_a_run_that_is_killed_anywhere_is_finished_by_the_next(hub, tmp_path):
    hub.page_size = 2
    for _ in range(3):
        hub.rerun(hub.run("failure", LOG), "success")
        hub.later(days=40)
    whole = Reader(Actions, tmp_path, repo=REPO).run()
    for stop in range(1, len(whole.pieces)):
        reader = Reader(Actions, tmp_path, repo=REPO)
        first, second = reader.run(stop_after=stop).notes, reader.run().notes
        assert first | second == whole.notes
        assert len(first.keys() & second.keys()) <= 2


def test_nothing_is_lost_to_a_deletion_during_paging(hub, reader):
    hub.page_size = 2
    for _ in range(6):
        hub.run()
        hub.later(days=40)
    hub.on("&page=2", hub.runs.pop)
    assert len(reader.run().notes | reader.run().notes) == 6


def test_since_and_then_the_whole_history(hub, reader, tmp_path):
    old = hub.run()
    hub.later(days=10)
    new = hub.run()
    recent = Reader(Actions, tmp_path, repo=REPO, since="2025-03-05T00:00:00.000Z")
    assert list(recent.run().notes) == [source(new)]
    assert recent.run().pieces == []
    reader.cursors = recent.cursors
    assert list(reader.run().notes) == [source(old)]


def test_expired_logs_are_no_failure(hub, reader):
    hub.run("failure")
    hub.run("failure")
    run = reader.run()
    assert [note["metadata"]["error"] for note in run.notes.values()] == ["Job test failed at step Run tests"] * 2
    assert [(problem.cause[:9], problem.is_failure) for problem in run.problems] == [("2 expired", False)]
    assert reader.run() == ([], [])


@pytest.mark.parametrize("failing", ["/jobs[?]", "/logs", "/attempts", "storage"])
def test_what_fails_for_now_is_tried_again(hub, reader, failing):
    hub.rerun(red := hub.run("failure", LOG), "success")
    hub.later(days=80)
    hub.run()
    hub.on(failing, refusal(500), times=4)
    hub.storage.on("", refusal(401), times=failing == "storage")
    run = reader.run()
    [problem] = run.problems
    assert problem.is_failure and problem.name.startswith(source(red)) and "signature" not in problem.cause
    assert source(red, 2) in run.notes
    assert "KeyError" in reader.run().notes[source(red)]["text"]
    assert reader.run() == ([], [])


def test_logs_are_read_once_there_is_a_token(hub, reader, monkeypatch, tmp_path):
    hub.run("failure", LOG)
    hub.run("failure", LOG)
    with monkeypatch.context() as anonymous:
        sign_out(anonymous, tmp_path)
        run = reader.run()
        assert [("token" in problem.cause, problem.is_failure) for problem in run.problems] == [(True, False)]
        assert (len(run.notes), hub.statuses.count(403), reader.run().pieces) == (2, 1, [])
    assert ["KeyError" in note["text"] for note in reader.run().notes.values()] == [True, True]


def test_a_wide_matrix_names_every_job_and_reads_few_logs(hub, reader):
    hub.page_size = 4
    red = hub.run("failure", job_log("```", "Error: boom"))
    for number in range(8):
        hub.job(red, f"test ({number})", "failure", LOG)
    text = reader.run().notes[source(red)]["text"]
    assert (text.count("## Job test"), len(hub.storage.requests), text.count("````")) == (9, 5, 2)


def test_a_malformed_run_is_named_and_the_rest_is_read(hub, reader):
    good = hub.run()
    hub.on("/runs", Reply(body={"workflow_runs": [None, good | {"id": 5, "head_sha": 1}, good]}))
    run = reader.run()
    assert list(run.notes) == [source(good)]
    assert [problem.name for problem in run.problems] == [f"{HOME} runs (with no id)", f"{HOME} runs (5)"]


def test_a_token_that_may_not_read_runs(hub, reader):
    hub.on("/runs", refusal(403, "Resource not accessible by integration"))
    run = reader.run()
    assert ([("permission" in it.cause, it.is_failure) for it in run.problems], run.pieces) == ([(True, True)], [])
