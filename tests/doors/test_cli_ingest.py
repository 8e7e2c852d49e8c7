"""`ingest`, `sync`, `sources`, `lessons` and `init`, as a user runs them."""

import json
import os
import shlex
import shutil
import signal
import textwrap
from typing import get_args

import pytest

import cairn
from cairn.contract.lessons import LessonType, Method
from tests.ingest.cases.documents import write
from tests.support.machine import CAIRN, until
from tests.support.requests import items, texts

LESSON = (
    "# Carts\n\n## Problem\n\n`KeyError: 'cart'` at /srv/shop/views.py:12\n\n## Solution\n\nCreate the cart on login.\n"
)


def settled(machine):
    with cairn.Client(machine.paths) as client:
        until(lambda: not client.stats()["indexing"]["pending"], what="mining")


def sources_found(machine, query, **options):
    return [hit["source"] for hit in items(machine.json("search", query, **options))]


def test_init_learns_a_repository_and_sync_keeps_up_with_it(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    write(shop, {"docs/carts.md": LESSON, "old.md": "Walrus notes.", "tmp/x.md": "Walrus.", ".gitignore": "tmp/\n"})
    machine.git("add", ".", cwd=shop)
    machine.git("commit", "-m", "fix: NPE when user is null", cwd=shop)
    printed = machine.run("init", "--path", shop).out
    assert f"git-history {shop}: 2 added" in printed
    assert f"markdown {shop}: 2 added  (github.com/acme/shop)" in printed

    settled(machine)
    assert (
        "Create the cart on login." in machine.run("lessons", "-", stdin=b"E   KeyError: 'cart'\n" + b"ok\n" * 5000).out
    )
    assert machine.json("lessons", "NPE when user is null")["lessons"][0]["source"].startswith("git:")
    assert machine.run("lessons", "KeyError: 'basket'").out == "No lessons found.\n"

    (shop / "docs/carts.md").rename(shop / "carts.md")
    (shop / "old.md").unlink()
    assert f"markdown {shop}: 1 moved, 1 ended" in machine.run("sync", "--all").out
    assert (sources_found(machine, "walrus"), sources_found(machine, "login")) == ([], ["carts.md"])
    settled(machine)
    assert [each["source"] for each in machine.json("lessons", "KeyError: 'cart'")["lessons"]] == ["carts.md"]

    machine.git("clone", shop, clone := machine.work / "clone")
    machine.git("remote", "set-url", "origin", "https://github.com/acme/shop", cwd=clone)
    assert "2 unchanged" in machine.run("ingest", "git-history", cwd=clone).out
    assert machine.run("sources").out.count("last success: 20") == 3
    machine.run("verify")


def test_a_bad_file_is_named_on_every_run_and_stops_nothing(machine):
    good = {"A.MD": "Wombat one.".encode("utf-16"), "b.md": "---\ntitle: fix: cache: again\n---\r\nWombat two."}
    good["c.md"] = "---\ntype:\ntitle: 2031-01-02\ntags: no\n---\nWombat three."
    write(machine.work, {**good, "binary.md": b"\x89PNG\r\n", "huge.md": "word " * 500_000})
    for stored in ("3 added", "nothing stored"):
        printed = machine.run("ingest", "markdown", "--path", ".", expect=1).out
        assert f"{stored}; 2 not read" in printed
        assert "binary.md: " in printed and "an image" in printed and "huge.md: " in printed and "limit" in printed
    assert len(sources_found(machine, "wombat")) == 3
    assert (machine.work / "b.md").read_bytes() == good["b.md"].encode()
    assert "2 not read" in machine.run("sources").out


def test_a_folder_that_is_gone_keeps_its_notes_and_fails_alone(machine):
    write(machine.work, {"one/a.md": "Ibex.", "two/b.md": "Okapi."})
    for name in ("one", "two"):
        machine.run("sync", name)
    (machine.work / "one").rename(machine.work / "away")
    write(machine.work, {"two/c.md": "Okapi again."})
    done = machine.run("sync", "--all", expect=2)
    assert "one does not exist" in done.err and "1 added" in done.out
    assert "does not exist" in machine.json("sources")["sources"][0]["problem"]
    machine.run("sources", "--remove", "one")
    machine.run("sync", "--all")
    assert sources_found(machine, "ibex")


def test_a_worktree_that_loses_a_file_or_goes_away_takes_nothing_from_the_other(machine):
    shop, other = machine.repository("shop"), machine.work / "other"
    write(shop, {"a.md": "Ibex.", "b.md": "Okapi.", "docs/c.md": "Tapir."})
    machine.git("add", ".", cwd=shop)
    machine.git("commit", "-m", "Add notes", cwd=shop)
    machine.git("worktree", "add", other, cwd=shop)
    for folder in (other, shop):
        machine.run("ingest", "markdown", cwd=folder)
    (other / "a.md").unlink()
    machine.run("sync", "--all")
    assert sources_found(machine, "ibex") == ["a.md"]
    machine.git("worktree", "remove", "--force", other, cwd=shop)
    assert "other does not exist" in machine.run("sync", "--all", expect=2).err
    assert len(sources_found(machine, "ibex okapi tapir")) == 3


def test_sync_keeps_a_folder_s_options_and_ends_its_notes_when_it_leaves_the_repository(machine):
    shop = machine.repository("shop")
    write(shop, {"kb/revenue.md": "---\ntype: Metric\n---\nRevenue.", "kb/log.md": "Revenue was added."})
    machine.run("sync", shop / "kb", "--okf")
    assert "nothing new" in machine.run("sync", shop / "kb").out
    shutil.rmtree(shop / "kb")
    assert "1 ended" in machine.run("sync", "--all").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", "markdwn"], "Choose from: cicd,"),
        (["ingest", "markdown", "--path", "nowhere"], "nowhere does not exist"),
        (["ingest", "markdown", "--repo", "a/b"], "no use for --repo"),
        (["ingest", "git-history", "--since", "yesterday"], "is not a time"),
        (["sync", "."], "No source fits"),
        (["sync", ".", "--all"], "--all"),
    ],
)
def test_a_mistake_is_named_and_creates_no_store(shared_machine, arguments, cause):
    assert cause in shared_machine.run(*arguments, expect=2).err
    assert not shared_machine.paths.main.exists()


def test_a_dry_run_lists_the_files_and_creates_no_store(machine):
    write(machine.work, {"a.md": "One.", "b.md": "Two."})
    printed = machine.run("sync", ".", "--dry-run").out
    assert "would read 2 notes" in printed and "b.md" in printed
    assert not machine.paths.main.exists()


def test_watch_follows_saves_and_deletions(machine):
    write(machine.work, {"notes/a.md": "Tapir."})
    watching = machine.start(CAIRN, "ingest", "markdown", "--path", "notes", "--watch")
    until(lambda: "Watching" in watching.log.read_text(), what="the watch")
    with cairn.Client(machine.paths) as client:
        write(machine.work, {"notes/new/b.tmp": "Lemur."})
        (machine.work / "notes/new/b.tmp").rename(machine.work / "notes/new/b.md")
        until(lambda: texts(client.search("lemur")) == ["Lemur."], what="the new file")
        (machine.work / "notes/a.md").unlink()
        until(lambda: not texts(client.search("tapir")), what="the deletion")
    watching.send_signal(signal.SIGINT)
    assert watching.wait() == 0


PLUGIN = """
    import os, signal
    from cairn.ingest.source import Piece, Source

    class Numbers(Source):
        def read(self, cursors):
            for number in range(int(cursors.get("next", 0)), 1500):
                if str(number) == os.environ.get("DIE_AT"):
                    os.kill(os.getpid(), signal.SIGKILL)
                if str(number) == os.environ.get("RAISE_AT"):
                    raise KeyError("oops")
                note = {"source": f"number:{number}", "text": f"Number {number}\\0\\ud800", "title": "long " * 200}
                note["at"] = "some day" if number == 1400 else "2025-01-01"
                yield Piece(f"number {number}", [note], {"next": str(number + 1)})
"""


def test_a_plugin_s_run_resumes_after_a_kill_a_bug_and_a_refused_note(machine):
    entry = {"entry_points.txt": "[cairn.sources]\nnumbers = numbers_source:Numbers", "METADATA": "Name: numbers"}
    write(machine.root / "site/numbers-1.dist-info", entry)
    write(machine.root / "site", {"numbers_source.py": textwrap.dedent(PLUGIN)})
    machine.env["PYTHONPATH"] = os.fspath(machine.root / "site")
    machine.run("ingest", "numbers", expect=-signal.SIGKILL, DIE_AT="900")
    with cairn.Client(machine.paths) as client:
        until(lambda: (cursors := client.cursors("numbers", str(machine.work))["cursors"]) and cursors["next"])
        assert "KeyError('oops')" in machine.run("ingest", "numbers", expect=2, RAISE_AT="1200").err
        assert client.stats()["notes"] == 1200
        [run] = json.loads(machine.run("ingest", "numbers", "--json", expect=1).out)["runs"]
        assert (run["added"], run["unchanged"], client.stats()["notes"]) == (299, 0, 1499)
    assert [(each["name"], "is not a time" in each["cause"]) for each in run["problems"]] == [("number 1400", True)]


def test_the_demo_shows_every_kind_of_lesson_and_can_be_removed(machine):
    tour = [line for line in machine.run("init", "--demo").out.splitlines() if line.startswith("  cairn ")]
    assert "Already loaded" in machine.run("init", "--demo").out
    settled(machine)
    lessons = machine.json("lessons")["lessons"]
    assert {each["method"] for each in lessons} == set(get_args(Method))
    assert {each["type"] for each in lessons} == set(get_args(LessonType))
    assert {each["freshness"] for each in machine.json("recall")["beliefs"]} == {"fresh", "stale", "expired"}
    assert [line for line in tour if " found." in machine.run(*shlex.split(line)[1:]).out] == []
    machine.run("undo", "demo", "--reason", "done")
    assert machine.json("lessons")["lessons"] == machine.json("recall")["beliefs"] == []
