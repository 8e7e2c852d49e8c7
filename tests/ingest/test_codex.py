"""How the three generations of Codex's records become notes."""

import json

import pytest

from cairn.ingest.sessions.codex import CodexSessions
from tests.ingest.cases.sessions import SAMPLES, CodexLog, needs_samples, outcomes, told
from tests.support.sources import Reader

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n unchanged\n-old\n+new\n*** End Patch"
EDIT = ("edit", "Edited cart.py\n- old\n+ new")


def ended(code, output=""):
    return json.dumps({"output": output, "metadata": {"exit_code": code}})


@pytest.fixture
def log(tmp_path):
    return CodexLog(tmp_path / "logs/rollout.jsonl")


@pytest.fixture
def reader(tmp_path):
    return Reader(CodexSessions, tmp_path, path=tmp_path / "logs")


def test_unwrapped(log, reader):
    log.append({"id": "old", "timestamp": "2025-01-02T03:04:05Z", "instructions": "Rules"}, {"record_type": "state"})
    log.wrap = lambda _, payload: log.append(payload)
    log.say("user", "<environment_context>\n<cwd>/srv/shop</cwd>\n</environment_context>")
    log.say("user", "Fix it")
    log.call("shell", ended(1, "boom"), command=["bash", "-lc", "make test"])
    log.call("shell", ended(0), command=["apply_patch", PATCH.replace("cart.py", "/srv/shop/cart.py")])
    log.call("shell", ended(0, "fine"), command=["make", "a b"])
    run = reader.run()
    assert told(run) == [("prompt", "Fix it"), ("command", "$ make test\nboom"), EDIT, ("command", "$ make 'a b'")]
    assert {(note["thread"], note["at"]) for note in run.notes.values()} == {("codex:old", "2025-01-02T03:04:05.000Z")}


def test_wrapped_messages_are_read_once(log, reader):
    log.begin()
    log.say("developer", "Permissions")
    log.say("user", "# AGENTS.md instructions for /srv/shop")
    log.say("user", "# Context from my IDE setup:\nselected code\n## My request for Codex:\nFix it")
    log.wrap("event_msg", {"type": "user_message", "message": "Fix it"})
    log.item("reasoning", summary=[{"text": "Hmm"}])
    log.call("cairn_search", "A memory")
    for call, output in (("p1", "apply_patch verification failed: no such lines"), ("p2", ended(0))):
        log.item("custom_tool_call", name="apply_patch", call_id=call, input=PATCH)
        log.item("custom_tool_call_output", call_id=call, output=output)
    log.wrap("event_msg", {"type": "agent_message", "message": "Done"})
    log.say("assistant", "Done")
    log.wrap("compacted", {"message": "", "replacement_history": [{"type": "message", "role": "user"}]})
    log.say("user", "<turn_aborted>\nInterrupted\n</turn_aborted>")
    assert told(reader.run()) == [("prompt", "Fix it"), EDIT, ("answer", "Done")]


def test_paginated_scripts_take_their_exit_codes_from_events(log, reader):
    log.begin()
    script = 'const r = await tools.exec_command({cmd:"make \\"all\\"","workdir":"/srv/shop"}); text(r.output);'
    log.item("custom_tool_call", name="exec", call_id="s1", input=script)
    done = {"id": "x", "command": ["/bin/zsh", "-lc", 'make "all"'], "exit_code": 2, "aggregated_output": "boom"}
    log.wrap("event_msg", {"type": "item_completed", "item": {"type": "CommandExecution", **done}})
    header = [{"type": "input_text", "text": "Script completed\nWall time 0.2 seconds\nOutput:\n"}]
    log.item("custom_tool_call_output", call_id="s1", output=header)
    log.item("custom_tool_call", name="exec", call_id="s2", input=f"await tools.apply_patch({json.dumps(PATCH)})")
    log.item("custom_tool_call_output", call_id="s2", output=header)
    log.item("custom_tool_call", name="exec", call_id="s3", input=script + "text(await tools.cairn_search({}))")
    log.item("custom_tool_call_output", call_id="s3", output="KeyError: a memory")
    run = reader.run()
    assert told(run) == [("command", '$ make "all"\nboom'), EDIT, ("command", '$ make "all"')]
    assert outcomes(run) == ["failed", None]


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nProcess exited with code 3", "passed"),
        (
            "Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 1\nOriginal token count: 2\nOutput:\nno",
            "failed",
        ),
        ("failed in sandbox MacosSeatbelt with execution error: sandbox denied", "failed"),
        ("exec command rejected by user", None),
        (ended(1, "aborted by user after 2.0s"), None),
        ("aborted", None),
    ],
)
def test_outcomes(log, reader, output, outcome):
    log.begin().call("exec_command", output, cmd="make")
    assert outcomes(reader.run()) == [outcome]


def test_a_long_command_ends_with_its_last_poll(log, reader):
    running = "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n"
    log.begin().call("exec_command", running + "first\n", cmd="cargo test")
    log.call("write_stdin", running + "second\n", session_id=7)
    poll = log.call("write_stdin", session_id=7)
    assert told(reader.run()) == []
    log.item("function_call_output", call_id=poll, output="Process exited with code 101\nOutput:\nthird")
    run = reader.run()
    assert (told(run), outcomes(run)) == ([("command", "$ cargo test\nfirst\nsecond\nthird")], ["failed"])


def test_a_fork_is_named_by_its_first_line_and_does_not_repeat_its_original(log, reader):
    log.begin().say("user", "Go on")
    reader.run()
    fork = CodexLog(log.path.with_name("fork.jsonl"))
    fork.wrap("session_meta", {"id": "c2", "cwd": fork.cwd, "forked_from_id": "c1"})
    fork.begin().say("user", "Go on")
    fork.say("assistant", "Another way")
    fork.say("user", "Go on")
    run = reader.run()
    assert told(run) == [("answer", "Another way"), ("prompt", "Go on")]
    assert {note["thread"] for note in run.notes.values()} == {"codex:c2"}


def test_the_repository_s_conversations_are_found_in_codex_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    places = {"sessions/2025/03/04/a": "shop", "archived_sessions/b": "shop/api", "sessions/c": "shop-old"}
    for name, cwd in places.items():
        CodexLog(tmp_path / f"codex/{name}.jsonl", tmp_path / cwd, name[-1]).begin().say("user", cwd)
    assert sorted(told(Reader(CodexSessions, tmp_path / "shop").run())) == [("prompt", "shop"), ("prompt", "shop/api")]


@needs_samples
def test_the_samples(tmp_path):
    run = Reader(CodexSessions, tmp_path, path=SAMPLES / "codex").run()
    assert not run.problems
    digests = [note for note in run.notes.values() if note["type"] == "digest"]
    assert len(digests) == 8
    assert sum(len(note["metadata"].get("commits", "").splitlines()) for note in digests) == 2
    assert outcomes(run).count("failed") == 4
    assert not any(text.startswith(("<", "# AGENTS")) for _, text in told(run, "prompt"))
