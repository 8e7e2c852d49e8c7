"""Conversations, as `cairn ingest` and the stop hook read them."""

import json
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import strategies as st

from cairn.contract.parse import parse_request
from cairn.harness.hooks.stopping import worth_storing
from cairn.harness.hooks.transcripts import Turn
from cairn.ingest.batches import fields_of, steps_of
from cairn.ingest.sessions.claude import ClaudeSessions
from cairn.ingest.sessions.codex import CodexSessions
from cairn.ingest.sessions.cursor import CursorSessions
from tests.fuzz.drawing import changes, fuzzed, mutate, texts
from tests.ingest.cases.sessions import ClaudeLog, CodexLog, CursorLog, told
from tests.support.sources import Reader

LAST = "That is all."
SHELL = [*" \n\"'`;|&<>/\\\0", "<<E", "sh -c ", "cat ", "cd ", "git commit -m ", ".env", "..", "~", "a", "\ud800"]
MARKS = ["Exit code ", "Exit code: 1\nOutput:\n", "9" * 30, "<bash-input>", "<user_query>", "*** Add File: ", "error: "]
KINDS = ["user", "assistant", "text", "tool_use", "tool_result", "summary", "Edit", "apply_patch", "exec", "9999-12-31"]
STRINGS = texts(SHELL + MARKS, 6) | st.sampled_from(KINDS)
CLIENTS = st.sampled_from([ClaudeSessions, CodexSessions, CursorSessions])


def converse(source, path, command, output, file):
    """It opens with a prompt, and ends with an answer."""
    if source is ClaudeSessions:
        (log := ClaudeLog(path)).prompt("Fix it")
        log.bash(command, output, 1)
        log.edit(file, "a", output)
        log.answer(LAST)
    elif source is CodexSessions:
        (log := CodexLog(path).begin()).say("user", "Fix it")
        log.call("shell", f"Exit code: 1\nOutput:\n{output}", command=["bash", "-lc", command])
        log.call("apply_patch", "Done", input=f"*** Begin Patch\n*** Add File: {file}\n+{output}\n*** End Patch")
        log.say("assistant", LAST)
    else:
        (log := CursorLog(path)).say("user", "<user_query>Fix it</user_query>")
        log.say("assistant", output, ("Shell", {"command": command}), ("Write", {"path": file, "contents": output}))
        log.say("assistant", LAST)


@contextmanager
def conversation(source, command="make", output="error: no rule", file="a.py"):
    """Its file, its lines, and a way to make readers of it."""
    with TemporaryDirectory() as folder:
        converse(source, path := Path(folder, "c1.jsonl"), command, output, file)
        yield path, path.read_bytes().splitlines(keepends=True), lambda: Reader(source, path.parent, path=path)


def assert_sendable(run):
    for piece in run.pieces:
        steps, _ = steps_of(piece, False)
        parse_request({"kind": "ingest", "idempotencyKey": "k", "source": "s", "place": "p", **fields_of(steps)})


@fuzzed(CLIENTS, STRINGS, STRINGS, STRINGS, st.integers(0, 3000))
def test_whatever_was_said_is_read_alike_in_one_run_or_two(source, command, output, file, cut):
    with conversation(source, command, output, file) as (path, lines, reader):
        whole, data, halves = reader().run(), b"".join(lines), reader()
        assert (whole.problems, told(whole)[-1]) == ([], ("answer", LAST))
        assert_sendable(whole)
        path.write_bytes(data[: cut % len(data)])
        first = halves.run()
        path.write_bytes(data)
        assert told(first) + told(halves.run()) == told(whole)


@fuzzed(CLIENTS, st.integers(1, 2), st.integers(1, 400), st.binary(max_size=4))
def test_a_damaged_line_is_named_and_the_rest_is_read(source, back, cut, junk):
    with conversation(source) as (path, lines, reader):
        expected, turn = told(reader().run()), Turn(str(path))
        damaged = lines[-1][: 1 + cut % (len(lines[-1]) - 3)] + junk.translate(None, b"\r\n}") + b"\n"
        path.write_bytes(b"".join([*lines[:-back], damaged, *lines[-back:]]))
        run, again = reader().run(), Turn(str(path))
        assert told(run) == expected
        assert [problem.name for problem in run.problems] == [f"{path}:{len(lines) - back + 1}"]
        assert (again.prompt, again.calls, again.unread, turn.unread) == ("Fix it", turn.calls, 1, 0)


@fuzzed(CLIENTS, st.integers(0, 9), changes(STRINGS))
def test_a_record_of_any_shape_costs_no_other(source, number, changed):
    with conversation(source) as (path, lines, reader):
        number %= len(lines) - 1
        lines[number] = json.dumps(mutate(json.loads(lines[number]), changed)).encode() + b"\n"
        path.write_bytes(b"".join(lines))
        run, turn = reader().run(), Turn(str(path))
        # The first records say whose log it is.
        assert ("answer", LAST) in told(run) or (number < 2 and run.problems)
        assert_sendable(run)
        assert set(worth_storing(turn.prompt, turn.calls)) <= {"a commit"}
