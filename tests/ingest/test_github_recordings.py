"""Both GitHub sources on recordings of the real API."""

import json
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from cairn.ingest.github.actions import Actions
from cairn.ingest.github.conversations import GitHub
from tests.support.github import refusal, replay_fixture, sign_out  # noqa: F401
from tests.support.sources import Reader

SAMPLES = Path(__file__).parents[3] / "shared/data/samples/github-rest"
HUB4J = SAMPLES / "hub4j"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the recordings are absent")


@pytest.fixture
def read(replay, monkeypatch, tmp_path):
    # No answer of GraphQL is recorded.
    sign_out(monkeypatch, tmp_path)

    def twice(kind, repo):
        reader = Reader(kind, tmp_path, repo=repo)
        run = reader.run()
        assert [problem for problem in run.problems if problem.is_failure] == []
        assert reader.run().pieces == []
        return run.notes

    return twice


def recording(pattern):
    return json.loads(next(HUB4J.glob(pattern)).read_text())


def test_five_pages_of_issues(replay, read):
    for exchange in json.loads((SAMPLES / "octokit/paginate-issues.json").read_text()):
        url = urlsplit(exchange["path"])
        replay.recorded(url.path, exchange["response"], exchange["headers"], *parse_qs(url.query).get("page", []))
    repo = "octokit-fixture-org/paginate-issues"
    assert set(read(GitHub, repo)) == {f"github.com/{repo}/issues/{number}" for number in range(1, 14)}


def test_issues_among_pull_requests_and_comments(replay, read):
    replay.wiremock(HUB4J / "issues", 5, "/repos/hub4j/github-api/issues")
    replay.wiremock(HUB4J / "issues", 6)
    replay.wiremock(HUB4J / "issue-comments", 11, "/repos/hub4j/github-api/issues/comments")
    notes = read(GitHub, "hub4j/github-api")
    comment = notes.pop("github.com/hub4j/github-api/issues/416#issuecomment-417365820")
    assert (comment["outsider"], comment["at"]) == (True, "2018-08-30T15:41:09.000Z")
    listed = recording("issues/__files/5-*") + recording("issues/__files/6-*")
    titles = sorted(record["title"].strip() for record in listed if "pull_request" not in record)
    assert sorted(note["title"] for note in notes.values()) == titles
    assert 0 < len(titles) < len(listed)


def test_pull_requests_with_review_comments_and_a_pending_review(replay, read):
    repo = "hub4j-test-org/github-api"
    replay.recorded(
        f"/repos/{repo}/pulls", [recording("review-comments/__files/32-*"), recording("reviews/__files/4-*")]
    )
    replay.wiremock(HUB4J / "reviews", 7)
    replay.wiremock(HUB4J / "review-comments", 27, f"/repos/{repo}/pulls/comments")
    notes = read(GitHub, repo)
    remarks = len(recording("review-comments/__files/27-*"))
    assert [note["type"] for note in notes.values()] == ["pull-request"] * 2 + ["review-comment"] * remarks
    remark = notes[f"github.com/{repo}/pull/484#discussion_r1641776780"]
    assert (remark["text"], remark["metadata"]["path"]) == ("Sample review comment", "README.md")
    assert f"/repos/{repo}/pulls/482/reviews" in [request.path for request in replay.requests]


def test_a_green_run(replay, read):
    replay.wiremock(HUB4J / "actions", 4)
    [note] = read(Actions, "hub4j-test-org/GHWorkflowRunTest").values()
    assert note["text"] == "Multi jobs workflow passed on main at c7bd3b8: Create multi-jobs-workflow.yml"
    assert note["at"] == "2021-04-05T15:41:54.000Z"


def test_the_recorded_jobs_and_log_as_if_they_had_failed(replay, read):
    actions = "/repos/hub4j-test-org/ghworkflowruntest/actions"
    runs, jobs = recording("actions/__files/4-*"), recording("actions/__files/7-*")
    [run], job = runs["workflow_runs"], jobs["jobs"][1]
    run["conclusion"] = job["conclusion"] = job["steps"][1]["conclusion"] = "failure"
    replay.recorded(f"{actions}/runs", runs)
    replay.recorded(f"{actions}/runs/{run['id']}/jobs", jobs)
    replay.on(f"/jobs/{job['id']}/logs", refusal(302, location="/log"))
    replay.recorded("/log", next(HUB4J.glob("job-logs/__files/1-*")).read_bytes())
    [note] = read(Actions, "hub4j-test-org/GHWorkflowRunTest").values()
    assert note["text"].endswith("Run a one-line script\n\n```\n$ echo Hello from job1!\nHello from job1!\n```")
