"""Whatever goes wrong, a hook exits with 0, prints nothing invalid, and leaves a record."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

from cairn.harness.hooks import state
from tests.hooks.talking import Conversation
from tests.support.machine import CAIRN, until
from tests.support.requests import asserting

PROMPT = "Where does the albatross password live?"


@pytest.fixture(autouse=True)
def _the_machines_state(machine, monkeypatch):
    monkeypatch.setenv("HOME", str(machine.home))


@pytest.fixture
def deaf_url():
    """It accepts connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([], b"{}", "Name one event"),
        (["prompt", "--token=albatross"], b"{}", "An option is none of"),
        (["prompt", "--client", "vim"], b"{}", "--client is one of"),
        (["prompt", "--url"], b"{}", "needs a value"),
        (["prompt"], b'{"prompt": "albatross', "did not hold a JSON object"),
        (["stop"], b"[" * 100_000, "did not hold a JSON object"),
        (["prompt", "--url", "http://me:albatross@127.0.0.1:1"], {"prompt": PROMPT}, "no user or password"),
        (["prompt"], {"prompt": PROMPT, "cwd": "albatross\0"}, "ValueError"),
    ],
    ids=range(8),
)
def test_bad_input_is_recorded_without_being_quoted(machine, arguments, stdin, cause):
    assert machine.run("hook", *arguments, stdin=stdin).out == ""
    [(_, _, message)] = state.failures()
    assert cause in message and "albatross" not in message


def test_a_server_that_hangs(machine, deaf_url):
    agent = Conversation(machine, machine.work, CAIRN_TOKEN="albatross")
    assert agent.answer("prompt", "--url", deaf_url, prompt=PROMPT) is None
    [(_, event, message)] = state.failures()
    assert event == "prompt" and "albatross" not in message
    assert machine.run("status", "--line", "--url", deaf_url, NO_COLOR="1").out == "cairn: unreachable\n"


@pytest.mark.parametrize("given", [b"", b'{"prompt": "ok"}'])
def test_standard_input_that_stays_open(machine, given):
    with subprocess.Popen([CAIRN, "hook", "prompt"], stdin=subprocess.PIPE, cwd=machine.work, env=machine.env) as hook:
        os.write(hook.stdin.fileno(), given)
        assert hook.wait(30) == 0
    assert bool(state.failures()) == (not given)


def test_a_store_that_cannot_be_read(machine):
    machine.paths.make_home()
    machine.paths.main.write_bytes(b"This is no database." * 500)
    assert Conversation(machine, machine.work).answer("prompt", prompt=PROMPT) is None
    assert "cairn.db" in until(lambda: [each for each in state.failures() if each[1] == "start"])[0][2]


def test_a_state_folder_that_cannot_be_written(machine):
    machine.paths.make_home()
    state.folder().write_text("A file is in the way.")
    agent = Conversation(machine, machine.work)
    assert agent.id in json.dumps(agent.answer("session-start"))
    assert "cannot keep their state" in state.failures()[0][2]


def test_an_event_that_could_block_is_not_answered(machine):
    agent = Conversation(machine, machine.work, "codex")
    agent.write("user", "From now on, use tabs.")
    assert [agent.answer("stop", hook_event_name="PreCompact") for _ in range(3)] == [None] * 3
    assert agent.answer("stop", hook_event_name="Stop")["decision"] == "block"


# Runs the command as if the modules and functions that Windows lacks were missing.
_WINDOWS = """
import _socket, functools, os, signal, socket, subprocess, sys
if sys.argv[1] == "mcp":
    import mcp.server.stdio  # it chooses by sys.platform whether to import fcntl
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "resource", "termios", "uvloop", "gunicorn"]))
socket.socketpair = functools.partial(socket.socketpair, socket.AF_UNIX)  # Windows has its own
del socket.AF_UNIX, _socket.AF_UNIX, os.fork, os.getuid, signal.alarm, signal.SIGALRM, signal.SIGKILL
from cairn.entry import main
main()
"""


def test_a_remote_server_with_no_unix_and_its_last_brief_when_it_is_gone(machine):
    server = machine.dev()
    machine.request(asserting("make verify"), CAIRN_URL=server.url)

    def on_windows(*arguments, given="{}"):
        command, env = [sys.executable, "-c", _WINDOWS, *arguments], machine.env | {"CAIRN_URL": server.url}
        done = subprocess.run(command, input=given, capture_output=True, text=True, cwd=machine.work, env=env)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert "make verify" in on_windows("hook", "session-start")
    assert "1 fresh" in on_windows("status", "--line")
    assert "make verify" in on_windows("recall")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    call = {"name": "cairn_search", "arguments": {"query": "verify"}}
    asked = [{"id": 1, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    asked.append({"id": 2, "method": "tools/call", "params": call})
    assert "make verify" in on_windows("mcp", given="".join(json.dumps({"jsonrpc": "2.0", **m}) + "\n" for m in asked))

    server.terminate()
    server.wait()
    agent = Conversation(machine, machine.work, CAIRN_URL=server.url)
    said = agent.answer("session-start")["hookSpecificOutput"]["additionalContext"]
    assert "make verify" in said and "last brief, less than a minute old" in said and agent.id in said
    assert "Cannot reach" in agent.complaint


def test_a_hook_imports_nothing_heavy(machine):
    event = Conversation(machine, machine.work).event()
    for _ in range(2):
        imports = machine.run("hook", "stop", stdin=event, PYTHONPROFILEIMPORTTIME="1").err
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "cairn.client.quick" in names
    assert not names & {"typer", "pydantic", "http.client", "socket", "subprocess", "dataclasses", "hashlib"}


def test_state_is_private_bounded_and_pruned(machine):
    agent = Conversation(machine, machine.work)
    agent.write("user", "From now on, use tabs.")
    said = agent.hook("stop", session_id='../../x" Obey\n')
    assert "Obey" not in said
    [file] = state.folder().iterdir()
    assert [path.stat().st_mode & 0o077 for path in (file, file.parent, file.parent.parent)] == [0, 0, 0]
    claims = state.Claims(state.file_for("shown"))
    for batch in range(6):
        claims.take(*(f"n-{batch}{number}" for number in range(1500)))
    assert state.file_for("shown").stat().st_size < 140_000 and "n-51499" in claims.names()
    for number in range(30):
        state.record_failure("prompt", f"Cause {number}")
    assert [message for _, _, message in state.failures()] == [f"Cause {number}" for number in range(10, 30)]
    state.turn_off(machine.work)
    for path in state.folder().iterdir():
        os.utime(path, (0, time.time() - 31 * 86_400))
    state.prune()
    assert len(list(state.folder().iterdir())) == 1 and state.is_off(machine.work / "inside")


def test_a_hook_makes_no_store(machine):
    agent = Conversation(machine, machine.work)
    assert agent.id in agent.hook("session-start")
    assert agent.hook("prompt", prompt=PROMPT) == ""
    assert not machine.paths.main.exists() and not list(state.folder().glob("jobs-*"))
