"""How Cursor's databases and transcripts become notes."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from cairn.ingest.sessions.cursor import CursorSessions
from tests.ingest.cases.sessions import SAMPLES, CursorLog, CursorStore, needs_samples, outcomes, told
from tests.support.sources import Reader


def user(text):
    return {"type": 1, "text": text}


def tool(name, given, result=None, **more):
    data = {"name": name, "status": "completed", "params": json.dumps(given), "result": json.dumps(result)}
    return {"type": 2, "text": "", "toolFormerData": data | more}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def store(tmp_path):
    return CursorStore(tmp_path / "logs/state.vscdb")


@pytest.fixture
def reader(tmp_path):
    return Reader(CursorSessions, tmp_path, path=tmp_path / "logs")


def test_a_composer(store, reader):
    shell, make = "run_terminal_cmd", {"command": "make"}
    store.put("cursorAuth/accessToken", "never read", "ItemTable")
    store.add(
        "c1",
        user("Fix it"),
        {"type": 2, "text": "", "thinking": {"text": "Hmm"}},
        tool("read_file_v2", {"targetFile": "a.py"}, {"contents": "never read"}),
        tool(shell, make, {"output": "boom", "exitCodeV2": 2}),
        tool("search_replace", {"file_path": "a.py", "old_string": "a", "new_string": "b"}),
        tool("edit_file_v2", {"relativeWorkspacePath": "b.py"}, status="error"),
        tool(shell, make, {"rejected": True}),
        tool(shell, make, {"output": "fine", "exitCodeV2": 0}),
        json.dumps({"type": 2, "text": "Done"}).encode(),
        name="The build",
        createdAt=1741082400000,
    )
    run = reader.run()
    texts = ["Fix it", "$ make\nboom", "Edited a.py\n- a\n+ b", "$ make", "$ make", "Done"]
    assert ([text for _, text in told(run)], outcomes(run)) == (texts, ["failed", None, "passed"])
    digest = run.notes["cursor:c1#digest"]
    assert (digest["title"], digest["at"]) == ("The build", "2025-03-04T10:00:00.000Z")
    assert reader.run().pieces == []


def test_the_older_forms(store, reader):
    store.put("composerData:inline", {"conversation": [user("Inline")]})
    tabs = [{"tabId": "tab", "bubbles": [{"type": "user", "text": "Ask"}, {"type": "ai", "rawText": "Tell"}]}]
    store.put("workbench.panel.aichat.view.aichat.chatdata", {"tabs": tabs}, "ItemTable")
    assert [text for _, text in told(reader.run())] == ["Inline", "Ask", "Tell"]


def test_only_what_changed_is_sent_again(store, reader):
    store.add("other", user("Other"))
    store.add("c1", *(user(f"Prompt {number}") for number in range(41)))
    reader.run()
    store.put("bubbleId:c1:b40", user("Longer, as it is still being written"))
    assert told(reader.run()) == [("prompt", "Longer, as it is still being written")]


def test_damage_is_named_and_the_rest_is_read(store, reader):
    store.put("composerData:broken", b"{oops")
    store.put("composerData:null", None)
    store.add("c1", b"{oops", None, user("Kept"))
    store.path.with_name("other.vscdb").write_text("This is no database, though it has the name of one.")
    run = reader.run()
    assert told(run) == [("prompt", "Kept")]
    names = {problem.name.removeprefix(f"{store.path.parent}/") for problem in run.problems}
    assert names == {"other.vscdb", "state.vscdb: broken", "state.vscdb: c1, message 1"}


@pytest.mark.parametrize("state", ["closed", "open", "copied"])
def test_a_database_with_a_write_ahead_log_is_read_and_left_as_it_is(store, reader, state, tmp_path):
    store.execute("PRAGMA journal_mode = WAL")
    script = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('SELECT 1 FROM ItemTable').fetchall()"
    command = [sys.executable, "-c", f"{script}; print(flush=True); sys.stdin.read(); c.close()", store.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as editor:
        editor.stdout.readline()
        store.add("c1", user("In the log"))
        folder = store.path.parent
        if state == "closed":
            editor.communicate()
        elif state == "copied":
            folder = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
        before = contents(folder)
        assert len(before) == {"closed": 1, "copied": 2, "open": 3}[state]
        assert told(Reader(CursorSessions, tmp_path, path=folder).run()) == [("prompt", "In the log")]
        assert contents(folder) == before


def test_a_transcript(tmp_path, reader):
    log = CursorLog(tmp_path / "logs/c1/c1.jsonl")
    stamp = "<timestamp>Sunday, Aug 3, 2025, 3:51 PM (UTC+5:30)</timestamp>"
    log.say("user", f"<attached_files>secret</attached_files>{stamp}\n<user_query>\nAdd tests\n</user_query>")
    log.say("assistant", "On it.\n[REDACTED]", ("Shell", {"command": "git commit -m 'Add tests'"}))
    log.say("assistant", "[REDACTED]", ("Write", {"path": "t.py", "contents": "x"}), ("TodoWrite", {}))
    log.append({"type": "turn_ended", "status": "success"})
    run = reader.run()
    assert [text for _, text in told(run)] == ["Add tests", "On it.", "$ git commit -m 'Add tests'", "Edited t.py\n+ x"]
    assert {note["at"] for note in run.notes.values()} == {"2025-08-03T10:21:00.000Z"}
    assert (outcomes(run), run.notes["cursor:c1#digest"]["metadata"]["commits"]) == ([None], "Add tests")


def test_a_conversation_in_both_stores_is_read_once(store, reader):
    log = CursorLog(store.path.with_name("c1.jsonl"))
    log.say("user", "Hello")
    first = reader.run()
    store.add("c1", user("Hello"))
    assert reader.run().notes.keys() == first.notes.keys()
    log.say("assistant", "Only in the transcript, so far")
    assert reader.run().pieces == []


@pytest.mark.parametrize(
    ("platform", "settings"), [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "Roaming")]
)
def test_the_repository_s_conversations_are_found(tmp_path, monkeypatch, platform, settings):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    top = tmp_path / settings / "Cursor/User"
    shared = CursorStore(top / "globalStorage/state.vscdb")
    shared.execute("CREATE TABLE composerHeaders (composerId, workspaceId, value)")
    for number, name in enumerate(("my shop", "my shop/api", "my shop-old")):
        (folder := tmp_path / name).mkdir()
        own = CursorStore(top / f"workspaceStorage/w{number}/state.vscdb")
        own.path.with_name("workspace.json").write_text(json.dumps({"folder": folder.as_uri()}))
        own.put("composer.composerData", {"allComposers": [{"composerId": f"listed{number}"}]}, "ItemTable")
        shared.execute("INSERT INTO composerHeaders VALUES (?, ?, NULL)", f"table{number}", f"w{number}")
        shared.add(f"listed{number}", user(name))
        shared.add(f"table{number}", user(name))
        shared.add(f"named{number}", user(name), workspaceIdentifier={"uri": {"fsPath": str(folder)}})
        slug = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
        CursorLog(tmp_path / f".cursor/projects/{slug}/agent-transcripts/t{number}/t{number}.jsonl").say("user", name)
    monkeypatch.setattr("cairn.ingest.sessions.cursor.sys", type("sys", (), {"platform": platform}))
    run = Reader(CursorSessions, tmp_path / "my shop").run()
    assert sorted(text for _, text in told(run)) == ["my shop"] * 4 + ["my shop/api"] * 4


def test_another_editor_s_database_does_not_fit(store):
    assert not CursorSessions.fits(store.path.parent)
    store.add("c1", user("Hello"))
    assert CursorSessions.fits(store.path.parent)


@needs_samples
def test_the_samples(tmp_path):
    run = Reader(CursorSessions, tmp_path, path=SAMPLES / "cursor").run()
    assert not run.problems
    assert len(told(run, "digest")) == 5
    assert told(run).count(("prompt", "duplicate prompt should not count")) == 1
