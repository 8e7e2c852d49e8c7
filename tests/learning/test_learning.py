"""What a run writes, and what it leaves alone."""

import json

import pytest

from cairn.checkout.connection import CheckoutClient
from cairn.contract.scope import with_context
from cairn.ingest.learning import planning, running
from tests.ingest.cases.documents import write
from tests.support.requests import values

PROJECT, ENTITY = "github.com/acme/shop", "repo:acme/shop"
MAKEFILE = "test:\n\tpytest\n\nlint:\n\truff check\n"
RULES = "# Shop\n\n- Prices are in cents.\n- Migrate with `scripts/migrate.sh` first.\n"


class Shop(CheckoutClient):
    """A repository, and its client on the engine."""

    def __init__(self, machine, engine):
        self.machine, self.engine = machine, engine
        super().__init__(machine.repository("shop", "git@github.com:acme/shop.git"))

    def unchecked(self, request):
        return self.engine.send(with_context(request, {"project": self.project, "session": self.session}))

    def git(self, *arguments):
        self.machine.git(*arguments, cwd=self.root)

    def commit(self, files):
        write(self.root, {path: text for path, text in files.items() if text is not None})
        for path in (path for path, text in files.items() if text is None):
            (self.root / path).unlink()
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "Change")

    def learn(self, files=None):
        """What it did, by attribute, or by value for a rule."""
        if files:
            self.commit(files)
        before = self.engine.position
        self.learnt = running.learn(self)
        changes = [change for change in self.learnt.changes if change.action != "unchanged"]
        assert self.engine.position - before == sum(change.action in running.WRITES for change in changes)
        return {self._name(change): change.action for change in changes}

    def _name(self, change):
        if change.slot.is_rule:
            return change.claim.value if change.claim else planning.text_of(change.held)
        return change.slot.attribute

    def shown(self):
        facts = [(belief["current"], belief["freshness"]) for belief in self.beliefs()]
        return sorted(planning.text_of(fact) + ("" if state == "fresh" else f" [{state}]") for fact, state in facts)


@pytest.fixture
def shop(machine, engine, monkeypatch):
    monkeypatch.setenv("CAIRN_HOME", str(engine.paths.home))
    with Shop(machine, engine) as made:
        made.learn({"Makefile": MAKEFILE})
        yield made


def test_a_rerun_supersedes_confirms_ends_and_repeats_nothing(shop):
    assert shop.learn({"Makefile": "# Ours\n\nlint:\n\tflake8\n\ntest:\n\tpytest -q\n"}) == {}
    assert shop.learn({"Makefile": None, "justfile": "test:\n  x\n"}) == {
        "test.command": "superseded",
        "lint.command": "ended",
    }
    assert shop.learn({"justfile": "test *args:\n  x\n"}) == {"test.command": "confirmed"}
    assert shop.learn() == {}
    assert shop.shown() == ["just test"]


def test_what_someone_else_stated_or_retracted_stands(shop):
    slot = {"entity": ENTITY, "project": PROJECT}
    shop.engine.tell("tox", attribute="test.command", **slot)
    shop.engine.tell("fly deploy", attribute="deploy.command", **slot)
    shop.retract("f-0002", "That target is broken")
    assert shop.learn() == {"test.command": "differs", "lint.command": "kept"}
    assert shop.learn({"Makefile": None}) == {}
    assert shop.shown() == ["fly deploy", "tox"]


def test_a_write_that_comes_between_is_not_overwritten(shop, monkeypatch):
    def planned_then_told(planner, changes=planning.Planner.changes):
        yield from changes(planner)
        shop.engine.tell("bazel build", entity=ENTITY, attribute="build.command", project=PROJECT)

    monkeypatch.setattr(planning.Planner, "changes", planned_then_told)
    shop.commit({"Makefile": f"{MAKEFILE}build:\n\tx\ndeploy:\n\tx\n"})
    assert [change.action for change in running.learn(shop).changes] == ["differs", "unchanged", "unchanged", "added"]
    assert shop.shown() == ["bazel build", "make deploy", "make lint", "make test"]


def test_a_branch_does_not_mislead_main_and_takes_over_when_merged(shop):
    shop.git("switch", "-c", "just")
    learnt = shop.learn({"Makefile": None, "justfile": "test:\n  x\nbuild:\n  x\n"})
    assert learnt == {"test.command": "superseded", "build.command": "added", "lint.command": "deferred"}
    shop.git("switch", "main")
    assert shop.learn() == {"build.command": "kept"}
    assert {"make test", "make lint"} <= set(shop.shown())
    assert not {"just test", "just build"} & set(shop.shown())
    shop.git("merge", "--squash", "just")
    shop.commit({})
    assert shop.learn() == {"lint.command": "ended"}
    assert shop.shown() == ["just build", "just test"]


def test_a_branch_writes_nothing_that_main_could_not_tell_from_its_own(shop):
    shop.learn({"justfile": "test:\n  x"})
    shop.git("switch", "-c", "other")
    assert shop.learn({"Makefile": "lint:\n\truff check\n"}) == {"test.command": "deferred"}
    # The same value with evidence that main lacks: a confirmation would make it stale there.
    assert shop.learn({"Makefile": None, "GNUmakefile": "all: x\nlint::\n\ty\n"})["lint.command"] == "superseded"
    shop.git("switch", "main")
    assert shop.learn() == {}
    assert shop.shown() == ["make lint", "make test"]


def test_an_unreadable_file_keeps_its_facts(shop):
    shop.learn({"justfile": "test:\n  x\n", "CLAUDE.md": "Prices are in cents.\n"})
    learnt = shop.learn({"Makefile": "\0\1\2", "CLAUDE.md": "\0\1\2", "justfile": "test:\n  x\nbuild:\n  x\n"})
    assert learnt.pop("build.command") == "added"
    assert (len(learnt), set(learnt.values())) == (3, {"kept"})
    assert [problem.partition(":")[0] for problem in shop.learnt.problems] == ["Makefile", "CLAUDE.md"]


def test_rules_keep_their_names_and_one_that_is_out_of_date_stays_stale(shop):
    assert set(shop.learn({"CLAUDE.md": RULES, "scripts/migrate.sh": "true\n"}).values()) == {"added"}
    assert shop.learn({"CLAUDE.md": RULES.replace("- Prices are", "- Be brief.\n- Prices\n  are")}) == {
        "Shop: Be brief.": "added"
    }
    assert shop.learn({"CLAUDE.md": RULES, "scripts/migrate.sh": None}) == {
        "Shop: Be brief.": "ended",
        "Shop: Migrate with `scripts/migrate.sh` first.": "kept",
    }
    assert "Shop: Migrate with `scripts/migrate.sh` first. [stale]" in shop.shown()


def test_rules_are_redacted_and_bounded(shop, monkeypatch):
    monkeypatch.setattr(planning, "RULES_MAX", 2)
    text = f"- To reach the staging database, export DB_PASSWORD=fake-canary-91 first.\n- {'Be very brief. ' * 300}\n"
    assert list(shop.learn({"AGENTS.md": text}).values()) == ["added", "added"]
    assert shop.learn({"AGENTS.md": f"- One more.\n{text}"}) == {"One more.": "omitted"}
    assert "left out" in shop.learnt.notices[0]
    assert all(len(shown) <= 2000 and "[stale]" not in shown for shown in shop.shown())
    assert not any(b"fake-canary-91" in path.read_bytes() for path in shop.engine.paths.home.glob("*.db*"))


def test_init_learns_and_undo_takes_one_run_back(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    write(shop, {"Makefile": MAKEFILE, "web/package.json": '{"name": '})
    done = machine.run("init", "--project", cwd=shop)
    assert f"{ENTITY}  test.command = make test" in done.out
    assert "web/package.json: It is not valid JSON" in done.err

    write(shop, {"web/package.json": json.dumps({"scripts": {"build": "vite build"}})})
    planned = machine.json("learn", "--dry-run", cwd=shop / "web")["changes"][-1]
    assert (planned["action"], planned["entity"], planned["value"]) == ("added", f"{ENTITY}/web", "npm run build")
    session = machine.json("learn", cwd=shop)["session"]
    assert values(machine.json("recall", cwd=shop)) == ["make test", "make lint", "npm run build"]
    machine.run("undo", session, "--reason", "a trial", cwd=shop)
    assert values(machine.json("recall", cwd=shop)) == ["make test", "make lint"]


def test_a_folder_with_no_git_needs_a_name(machine):
    write(machine.work, {"Makefile": MAKEFILE})
    assert "CAIRN_PROJECT" in machine.run("learn", expect=2).err
    assert "repo:shop: 2 facts (2 added)" in machine.run("learn", CAIRN_PROJECT="shop").out


def test_what_was_purged_is_not_learnt_again(shop):
    shop.learn({"Makefile": MAKEFILE, "AGENTS.md": RULES})
    learnt = {each["current"]["value"]["text"]: each["current"]["id"] for each in shop.beliefs({"kind": "all"})}
    shop.purge(ids=[learnt.pop(text) for text in list(learnt) if "cents" in text or text == "make lint"])
    assert sum("was purged" in notice for notice in running.learn(shop).notices) == 2
    assert {each["current"]["value"]["text"] for each in shop.beliefs({"kind": "all"})} == learnt.keys()
