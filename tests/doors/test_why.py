"""`why` on real repositories: what git is asked, and the whole chain through the command and an agent."""

from contextlib import closing

import pytest

from cairn.checkout.blame import blame
from cairn.contract.errors import Rejected
from cairn.contract.parse import parse_request
from tests.doors.test_cli_ingest import settled
from tests.ingest.cases.documents import write
from tests.ingest.cases.sessions import ClaudeLog
from tests.support.agents import OBSERVED, call, over_stdio
from tests.support.github import HOME, FakeGitHub
from tests.support.requests import text

RETRY = "attempts = retry_limit(bank, backoff=exponential_backoff, most=3)"
BLOCK = f"def charge(bank, amount_in_cents):\n    {RETRY}\n    return bank.send(amount_in_cents, attempts)\n"
FILLER = "".join(f"setting_{number} = {number}\n" for number in range(9))


class Shop:
    def __init__(self, machine):
        self.machine, self.root = machine, machine.repository("shop", f"https://{HOME}")

    def git(self, *arguments):
        return self.machine.git(*arguments, cwd=self.root)

    def commit(self, message, files, *options):
        write(self.root, files)
        self.git("add", "-A")
        self.git("commit", "-m", message, *options)
        return self.git("rev-parse", "HEAD")

    def blame(self, path, line=None, root=None):
        request = {"kind": "why", "path": path, "line": line}
        return parse_request(request | {"context": {"blame": blame(root or self.root, request)}})["context"]["blame"]

    def shas(self, *arguments):
        return [commit["sha"] for commit in self.blame(*arguments)["commits"]]


@pytest.fixture
def shop(machine):
    return Shop(machine)


@pytest.mark.anyio
async def test_from_a_line_to_all_that_is_behind_it(machine, shop):
    shop.commit("Add pay", {"src/pay.py": FILLER}, "--date=2025-02-01T00:00:00Z")
    shop.git("switch", "-c", "retry")
    files = {"src/pay.py": BLOCK + FILLER}
    sha = shop.commit("Retry a charge\n\nThe bank drops some.", files, "--date=2025-03-04T11:00:00Z")
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "retry", "-m", "Merge pull request #2 from acme/retry")
    bare = machine.run("why", "pay.py:2", cwd=shop.root / "src")
    assert f"{sha[:7]} Retry a charge  2025-03-04, Test, pull request #2\n        The bank drops some." in bare.out
    assert all(f"cairn ingest {source}" in bare.err for source in ("git-history", "github", "claude-sessions"))

    with closing(FakeGitHub()) as hub:
        hub.issue("Charges time out", "Twice a day.", author_association="NONE")
        merged = {"merged_at": "2025-03-05T00:00:00Z", "merge_commit_sha": shop.git("rev-parse", "HEAD")}
        pull = hub.pull("Retry charges", "Fixes #1", state="closed", **merged)
        hub.review(pull, "Safe, since charges have keys.", "APPROVED")
        hub.review_comment(pull, "Why three?", path="src/pay.py", original_line=2)
        hub.review_comment(hub.pull("Unrelated"), "Not this one", path="src/pay.py")
        machine.run("ingest", "github", cwd=shop.root, **hub.env)
    log = ClaudeLog(machine.root / "logs/c1.jsonl", shop.root)
    log.prompt("Make charges survive a timeout")
    log.edit("src/pay.py", "", BLOCK)
    machine.run("ingest", "claude-sessions", "--path", log.path.parent, cwd=shop.root)
    record = "# 1. Retry\n\n## Status\n\nAccepted\n\n## Context\n\nTimeouts.\n\n## Decision\n\nRetry in `src/pay.py`.\n"
    write(shop.root, {"docs/adr/0001-retry.md": record})
    machine.run("sync", cwd=shop.root)
    settled(machine)

    async with over_stdio(machine, shop.root) as agent:
        draft = {"attribute": "retries", "value": text("three"), "provenance": OBSERVED}
        draft["evidence"] = [{"path": "src/pay.py", "quote": RETRY}]
        fact = await call(agent, "cairn_assert", draft=draft, onConflict="fail")
        assert fact["kind"] == "asserted", fact
        told = await call(agent, "cairn_request", request={"kind": "why", "path": "src/pay.py", "line": 2})
        refused = await call(agent, "cairn_request", request={"kind": "why", "path": "src/pay.py", "line": 99})
        prompt = await call(agent, "cairn_read", id=told["items"][2]["id"])
    kinds = ["pull-request", "issue", "conversation", "decision", "fact", "review-comment", "review", "lesson"]
    assert ([item["type"] for item in told["items"]], told["notices"]) == (kinds, [])
    assert prompt["note"]["text"] == "Make charges survive a timeout"
    assert "ends at line 12" in refused["error"]["message"]
    printed = machine.run("why", f"{shop.root}/src/pay.py:2:5", cwd=shop.root).out
    assert all(item["id"] in printed and item["reason"] in printed for item in told["items"])
    assert "outsider" in printed
    assert "is outside" in machine.run("why", "../x.py", cwd=shop.root, expect=1).err
    assert "No git checkout" in machine.run("why", "x.py:1").err


def test_a_line_is_traced_through_spacing_renames_moves_and_ignored_commits(shop):
    first = shop.commit("Add", {"päy 1.py": FILLER + BLOCK})
    shop.git("mv", "päy 1.py", "pay.py")
    assert shop.shas("pay.py", 11) == [first]
    renamed = shop.commit("Rename and indent", {"pay.py": FILLER + BLOCK.replace("    ", "\t")})
    moved = shop.commit("Move", {"pay.py": FILLER, "bank.py": BLOCK})
    styled = shop.commit("Style", {"bank.py": BLOCK.replace("most=3", "most=3,")})
    assert shop.shas("bank.py", 2) == [styled]
    shop.commit("Ignore", {".git-blame-ignore-revs": f"# Style\n{styled}\n"})
    shop.git("switch", "--detach")
    [commit] = shop.blame("bank.py", 2)["commits"]
    assert (commit["sha"], commit["path"], commit["line"]) == (first, "päy 1.py", 11)
    assert (shop.shas("pay.py"), styled in shop.shas("bank.py")) == ([moved, renamed, first], False)
    write(shop.root, {".git-blame-ignore-revs": "nonsense\n"})
    assert shop.shas("bank.py", 2) == [styled]
    assert "not ignored" in shop.blame("bank.py", 2)["notices"][0]


def test_the_merge_that_brought_a_commit_in_comes_first_and_credentials_stay_out(shop):
    shop.git("branch", "mine")
    shop.git("switch", "-c", "topic")
    token = "ghp_" + "k7Qz" * 9
    shop.commit(f"Use {token}\n\n{'long ' * 9000}", {"a.py": f"token = '{token}'\n"})
    for branch, other, subject in (("main", "topic", "Merge pull request #2"), ("mine", "main", "Catch up")):
        shop.git("switch", branch)
        shop.git("merge", "--no-ff", other, "-m", subject)
    found = shop.blame("a.py", 1)
    assert [merge["subject"] for merge in found["commits"][0]["merges"]] == ["Merge pull request #2", "Catch up"]
    assert token not in str(found)


def test_commits_made_in_one_moment_may_have_been_rebased_together(machine, shop):
    shas = []
    for number, time in enumerate(("10:00:00", "10:00:00", "10:00:01", "10:05:00")):
        machine.env["GIT_COMMITTER_DATE"] = f"2025-03-04T{time}Z"
        shas.append(shop.commit("Add", {f"{number}.py": f"n = {number}\n"}))
    assert shop.blame("0.py", 1)["commits"][0]["rebasedWith"] == shas[1:3]


def test_what_cannot_be_traced_is_said(machine, shop):
    first = shop.commit("Add", {"a.py": "one\n", "gone.py": "x\n", "logo.png": "\0\1", "src/b.py": ""})
    (shop.root / "gone.py").unlink()
    last = shop.commit("More", {"a.py": "one\ntwo\n"})
    machine.git("clone", "--depth=1", shop.root.as_uri(), shallow := machine.work / "shallow")
    write(shop.root, {"a.py": "one\ntwo\nthree", "new.py": "x\n"})
    (shop.root / "out").symlink_to(shallow / "a.py")
    (shop.root / "in").symlink_to("a.py")
    assert [shop.shas("in", 2), shop.shas("logo.png"), shop.shas("gone.py")] == [[last], [first], [last, first]]
    for asked, notice in [
        (("a.py", 3), "Line 3 is not committed"),
        (("new.py", 1), "not committed"),
        (("new.py",), "not committed"),
        (("a.py", 1, shallow), "--unshallow"),
        (("a.py", None, shallow), "--unshallow"),
    ]:
        assert shop.shas(*asked) == []
        assert notice in shop.blame(*asked)["notices"][0]
    for asked, cause in [
        (("a.py", 4), "ends at line 3"),
        (("src/b.py", 1), "is empty"),
        (("logo.png", 1), "is binary"),
        (("gone.py", 1), "ask without a line"),
        (("*.py",), "is not in the checkout"),
        (("src",), "is a folder"),
        (("out", 1), "leads out"),
    ]:
        with pytest.raises(Rejected, match=cause):
            shop.blame(*asked)
    for malformed in ({}, {"path": 1}, {"path": "../shallow/a.py"}, *({"path": "a.py", "line": n} for n in (0, "1"))):
        assert blame(shop.root, malformed) == {}
