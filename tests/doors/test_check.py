"""Facts that notice when the code has changed: through the CLI, a real MCP client and real repositories."""

import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

import cairn
from tests.support.agents import OBSERVED, call, over_stdio
from tests.support.machine import CAIRN, free_port
from tests.support.requests import recalling, text, values

ROOT = Path(__file__).parent.parent.parent
SETTINGS = "import os\n\nRETRIES = 3\nTIMEOUT = 30\nREGION = 'eu'\n"


class Shop:
    """A repository, and the library's client in it."""

    def __init__(self, machine, name):
        self.machine, self.folder = machine, machine.repository(name, f"git@example.com:acme/{name}.git")
        self.commit({"settings.py": SETTINGS, "Makefile": "test:\n\tpytest\n"})

    def git(self, *arguments):
        return self.machine.git(*arguments, cwd=self.folder)

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).unlink() if content is None else (self.folder / name).write_text(content)

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-m", "Change")

    def run(self, *arguments, **options):
        return self.machine.run(*arguments, cwd=self.folder, **options)

    def findings(self, *options, expect=1):
        report = self.machine.json("check", *options, cwd=self.folder, expect=expect)
        return [(each["id"], each["path"], each["line"]) for each in report["findings"]]

    def tell(self, attribute, value, path, quote=None, on="supersede", **more):
        draft = {"entity": self.folder.name, "attribute": attribute, "value": text(value), "provenance": OBSERVED}
        draft |= {"validity": {"kind": "until-superseded"}, "evidence": [{"path": path, "quote": quote}], **more}
        return self.client.assert_fact(draft, on_conflict=on)["fact"]["id"]

    def believed(self):
        response = self.client.recall({"kind": "entity", "entity": self.folder.name})
        return list(zip(values(response), (belief["freshness"] for belief in response["beliefs"]), strict=True))


@pytest.fixture
def shop(shared_machine, monkeypatch):
    made = Shop(shared_machine, f"shop-{len(list(shared_machine.work.iterdir()))}")
    if not shared_machine.paths.main.exists():
        made.run("stats")
    monkeypatch.setenv("CAIRN_HOME", str(shared_machine.paths.home))
    with cairn.connect(made.folder) as made.client:
        yield made


@pytest.mark.anyio
async def test_an_agent_is_told_what_the_code_says_now(shop):
    async with over_stdio(shop.machine, shop.folder) as agent:
        draft = {"attribute": "retries", "value": text("3"), "provenance": OBSERVED}
        draft["evidence"] = [{"path": "settings.py", "lines": [3, 3]}]
        fact = (await call(agent, "cairn_assert", draft=draft, onConflict="supersede"))["fact"]
        rests = {
            "attribute": "worst.wait",
            "value": text("90 s"),
            "provenance": {"kind": "inferred", "from": [fact["id"]]},
        }
        await call(agent, "cairn_assert", draft=rests, onConflict="supersede")
        shop.git("mv", "settings.py", "config.py")
        shop.write({"config.py": "# Moved down.\n" + SETTINGS.replace("RETRIES = 3", "RETRIES=3")})
        query = {"kind": "entity"}
        assert [b["freshness"] for b in (await call(agent, "cairn_recall", query=query))["beliefs"]] == ["fresh"] * 2
        shop.write({"config.py": SETTINGS.replace("= 3\n", "= 5\n")})
        cited, derived = (await call(agent, "cairn_recall", query=query))["beliefs"]
        [hit] = (await call(agent, "cairn_search", query="retries", filter={"project": shop.client.project}))["hits"]
    assert (cited["freshness"], derived["reasons"][0]["kind"], hit["freshness"]) == (
        "stale",
        "premise-changed",
        "stale",
    )
    assert "RETRIES = 5" in cited["reasons"][0]["message"]
    assert "captured" not in fact["evidence"][0]


def test_evidence_is_not_checked_in_another_project_and_the_answer_says_so(shop):
    fact = shop.tell("retries", "3", "settings.py", "RETRIES = 3", shared=True)
    other = Shop(shop.machine, "other")
    other.write({"settings.py": "RETRIES = 9\n"})
    done = other.run("read", fact)
    assert "[fresh]" in done.out
    assert f"evidence of {fact} was not checked. It is in {shop.client.project}" in done.err
    assert other.findings(expect=0) == []
    shop.client.end(fact, "It would reach the other tests")


def test_a_renamed_file_fails_only_where_it_is_cited_by_name(shop):
    shop.tell("config", "in Python", "settings.py")
    named = shop.tell("config.file", "settings.py", "", evidence=[{"path": "settings.py", "byName": True}])
    shop.git("mv", "settings.py", "config.py")
    assert shop.findings() == [(named, "settings.py", None)]


def test_evidence_that_is_not_there_is_stored_with_a_notice(shop):
    assert "not captured. gone.py does not exist" in shop.run("assert", "x", "y", "z", "--evidence", "gone.py:1").out


@pytest.mark.parametrize("merge", [["--squash"], ["--no-ff", "--no-commit"]])
def test_a_branch_does_not_mislead_main_and_takes_over_once_it_is_merged(shop, merge):
    shop.tell("retries", "3", "settings.py", "RETRIES = 3")
    shop.git("switch", "-c", "patient")
    shop.commit({"settings.py": SETTINGS.replace("= 3\n", "= 5\n")})
    successor = shop.tell("retries", "5", "settings.py", "RETRIES = 5")
    assert shop.believed() == [("5", "fresh")]
    shop.git("switch", "main")
    assert shop.believed() == [("3", "fresh")]
    assert f"stands in for its successor {successor}" in shop.run("recall").out
    assert shop.findings(expect=0) == []
    shop.git("merge", *merge, "patient")
    shop.git("commit", "-m", "Merge")
    shop.git("branch", "-D", "patient")
    assert shop.believed() == [("5", "fresh")]
    shop.write({"settings.py": SETTINGS.replace("= 3\n", "= 7\n")})
    assert shop.findings() == [(successor, "settings.py", 3)]


def test_main_answers_for_its_own_fact_though_a_branch_has_superseded_it(shop):
    ours = shop.tell("retries", "3", "settings.py", "RETRIES = 3")
    shop.git("switch", "-c", "patient")
    shop.commit({"settings.py": SETTINGS.replace("= 3\n", "= 5\n")})
    shop.tell("retries", "5", "settings.py", "RETRIES = 5")
    shop.git("switch", "main")
    shop.write({"settings.py": SETTINGS.replace("= 3\n", "= 4\n")})
    assert shop.findings() == [(ours, "settings.py", 3)]


def test_a_diff_answers_only_for_what_it_broke(shop):
    old, new = (
        shop.tell("retries", "3", "settings.py", "RETRIES = 3"),
        shop.tell("test", "make test", "Makefile", "test:"),
    )
    shop.commit({"settings.py": SETTINGS.replace("= 3\n", "= 5\n")})
    shop.git("switch", "-c", "tidy")
    shop.commit({"Makefile": None})
    assert [finding[0] for finding in shop.findings()] == [old, new]
    assert shop.findings("--diff", "main") == [(new, "Makefile", None)]
    assert "not a commit" in shop.run("check", "--diff=--output=x", expect=2).err


def test_fix_confirms_supersedes_and_ends(shop):
    shop.tell("retries", "3", "settings.py", "RETRIES = 3")
    shop.tell("timeout", "short", "settings.py", "TIMEOUT = 30")
    shop.tell("test", "make test", "Makefile", "test:")
    shop.tell("region", "eu", "settings.py", "REGION = 'eu'", on="add")
    shop.tell("region", "os", "settings.py", "import os", on="add")
    shop.client.remember({"text": "Tests use pytest.", "evidence": [{"path": "Makefile", "quote": "pytest"}]})
    changed = SETTINGS.replace("= 3\n", "= 5\n").replace("30", "20").replace("eu", "us")
    shop.write({"settings.py": changed, "Makefile": None, "justfile": "check:\n  uv run pytest -q\n"})
    assert "no more answers" in shop.run("check", "--fix", stdin=b"s\n5\n", expect=1).err
    done = shop.run("check", "--fix", stdin=b"what\nc\ne\ns\nus\nc\nnowhere\nc\njustfile:2\n")
    assert "'what' is none" in done.err
    assert "nowhere does not exist" in done.err
    assert sorted(shop.believed()) == [("5", "fresh"), ("os", "fresh"), ("short", "fresh"), ("us", "fresh")]
    assert shop.findings(expect=0) == []


def test_recorded_verdicts_reach_readers_with_no_checkout_and_come_from_main_only(shop):
    def over_http():
        with cairn.Client(shop.machine.paths) as client:
            return client.request(recalling("entity", entity=shop.folder.name))["beliefs"][0]["freshness"]

    shop.tell("retries", "3", "settings.py", "RETRIES = 3")
    shop.git("branch", "old")
    shop.write({"settings.py": SETTINGS.replace("= 3\n", "= 5\n")})
    assert "uncommitted" in shop.run("check", "--record", expect=2).err
    shop.commit({})
    assert over_http() == "fresh"
    assert "Recorded 1 new verdict" in shop.run("check", "--record", expect=1).out
    assert over_http() == "stale"
    shop.git("switch", "old")
    assert shop.believed() == [("3", "fresh")]
    assert "default branch, which is main" in shop.run("check", "--record", expect=2).err


@pytest.fixture
def ruled(machine):
    """No store, as in CI."""
    made = Shop(machine, "shop")
    made.commit({"AGENTS.md": "# Rules\n\n- Run `make test` first.\n- Limits are in `settings.py`.\n"})
    return made


def test_the_action_annotates_a_pull_request_with_no_server_and_no_store(ruled, machine):
    base = ruled.git("rev-parse", "HEAD")
    ruled.commit({"Makefile": "check:\n\tpytest\n"})
    ruled.git("switch", "--detach")
    (machine.root / "cairn").symlink_to(Path(CAIRN).parent.parent)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    env = machine.env | {"RUNNER_TEMP": str(machine.root), "BASE": base, "RECORD": "false", "CAIRN_URL": ""}
    done = subprocess.run(["bash", "-ec", script], cwd=ruled.folder, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("::error file=AGENTS.md,line=3,title=Cairn%3A ")
    assert not machine.paths.home.exists()


def test_the_pre_commit_hook_stops_the_commit_that_breaks_a_rule(ruled):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (script := ruled.folder / ".git/hooks/pre-commit").write_text(
        f"#!/bin/sh\nPATH={shlex.quote(str(Path(CAIRN).parent))}:$PATH\n{hook['entry']}\n"
    )
    script.chmod(0o755)
    ruled.commit({"README": "Harmless."})
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        ruled.commit({"settings.py": None})
    assert "AGENTS.md:4" in stopped.value.stderr


def test_a_server_that_does_not_answer_is_an_error_and_the_rules_are_still_checked(ruled):
    ruled.write({"settings.py": None})
    done = ruled.run("check", expect=2, CAIRN_URL=f"http://127.0.0.1:{free_port()}")
    assert ("AGENTS.md:4" in done.out, "Cannot check the store" in done.err) == (True, True)


def test_a_quoted_line_cannot_begin_a_workflow_command(shop):
    shop.tell("retries", "3\n::stop-commands::x 100%", "settings.py", "RETRIES = 3")
    shop.write({"settings.py": SETTINGS.replace("= 3\n", "= '##[error]'\n")})
    annotation, _ = shop.run("check", "--format", "github", expect=1).out.splitlines()
    assert ("100%25%0A" in annotation, "##[" in annotation) == (True, False)


def test_a_folder_with_no_git_is_checked_and_says_what_needs_git(shop):
    (folder := shop.machine.work / "plain").mkdir()
    (folder / "a.txt").write_text("port = 80\n")
    fact = shop.machine.json("assert", "plain", "port", "80", "--evidence", "a.txt:1", cwd=folder)["fact"]["id"]
    (folder / "a.txt").write_text("port = 81\n")
    done = shop.machine.run("check", cwd=folder, expect=1)
    assert ("port = 81" in done.out, "cairn check --fix" in done.err) == (True, True)
    assert "not a repository" in shop.machine.run("check", "--diff", "main", cwd=folder, expect=2).err
    shop.client.end(fact, "It would reach the other tests")


def test_evidence_on_the_command_line_starts_at_the_working_folder(shop):
    (web := shop.folder / "web").mkdir()
    shop.commit({"web/settings.py": "PORT = 80\n"})
    places = ["settings.py:1", "../settings.py:3", str(web / "settings.py"), "Makefile"]
    options = [f"--evidence={place}" for place in places]
    evidence = shop.machine.json("assert", "web", "port", "80", *options, cwd=web)["fact"]["evidence"]
    assert [cited["path"] for cited in evidence] == ["web/settings.py", "settings.py", "web/settings.py", "Makefile"]
    assert evidence[0]["captured"]["text"] == "PORT = 80"
    assert "stay inside it" in shop.machine.run("assert", "a", "b", "c", "--evidence=../../x:1", cwd=web, expect=1).err


@pytest.mark.parametrize("cited", [{"path": ""}, {"path": "\ud800"}, {"path": "Makefile", "quote": "\ud800"}])
def test_malformed_evidence_is_refused_before_any_file_is_read(shop, cited):
    request = {"kind": "remember", "idempotencyKey": "k", "note": {"text": "Hello", "evidence": [cited]}}
    assert shop.client.request(request)["error"]["code"] == "invalid-request"


def test_confirming_on_a_branch_leaves_main_its_own_evidence(shop):
    shop.tell("retries", "3", "settings.py", "RETRIES = 3")
    shop.git("switch", "-c", "rename")
    shop.commit({"settings.py": SETTINGS.replace("RETRIES", "MAX_RETRIES")})
    assert "not the default branch" in shop.run("check", "--fix", stdin=b"c\n").err
    assert shop.believed() == [("3", "fresh")]
    shop.git("switch", "main")
    assert shop.believed() == [("3", "fresh")]


def test_a_shared_fact_is_superseded_by_a_shared_one(shop):
    shop.tell("retries", "3", "settings.py", "RETRIES = 3", shared=True)
    shop.commit({"settings.py": SETTINGS.replace("= 3\n", "= 5\n")})
    shop.run("check", "--fix", stdin=b"s\n5\n")
    [belief] = shop.client.recall({"kind": "entity", "entity": shop.folder.name})["beliefs"]
    shop.client.end(belief["current"]["id"], "It would reach the other tests")
    assert (belief["current"]["value"], belief["current"]["project"]) == (text("5"), None)


def test_a_new_fact_about_a_branch_is_stale_on_main_until_the_merge(shop):
    shop.git("switch", "-c", "fast")
    shop.commit({"cli.py": 'parser.add_argument("--fast")\n'})
    shop.tell("flag", "--fast exists", "cli.py", "--fast")
    shop.git("switch", "main")
    assert shop.believed() == [("--fast exists", "stale")]
    shop.git("merge", "fast")
    assert shop.believed() == [("--fast exists", "fresh")]


def test_a_fact_cited_before_a_branch_s_first_commit_is_that_branch_s_own(shop):
    shop.git("switch", "-c", "pooling")
    shop.write({"settings.py": SETTINGS + "POOL = 4\n"})
    fact = shop.tell("pool", "4", "settings.py", "POOL = 4")
    shop.commit({})
    shop.commit({"settings.py": SETTINGS + "POOL = 8\n"})
    assert shop.findings("--diff", "main") == [(fact, "settings.py", 6)]
    shop.git("switch", "main")
    [belief] = shop.client.recall({"kind": "entity", "entity": shop.folder.name})["beliefs"]
    assert belief["reasons"][0]["message"].endswith("in work that this code lacks, on pooling.")
