"""Conversations as each client writes them."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tests.ingest.cases.case import Case

SAMPLES = Path(__file__).parents[4] / "shared/data/samples"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples are not here")

_numbers = count(1)


def told(run, *kinds):
    """Each note's type and text, in order. Digests only if they are asked for."""
    notes = [note for piece in run.pieces for note in piece.notes]
    return [(n["type"], n["text"]) for n in notes if (n["type"] in kinds if kinds else n["type"] != "digest")]


def outcomes(run):
    return [note["metadata"].get("outcome") for note in run.notes.values() if note["type"] == "command"]


class Log:
    def __init__(self, path, cwd="/srv/shop", conversation="c1"):
        self.path, self.cwd, self.conversation = path, str(cwd), conversation
        self.at = "2025-03-04T10:00:00.000Z"
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, *records):
        with self.path.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        return records[-1]


class ClaudeLog(Log):
    def message(self, role, content, **more):
        record = {"type": role, "uuid": f"u{next(_numbers)}", "sessionId": self.conversation, "cwd": self.cwd}
        return self.append(record | {"timestamp": self.at, "message": {"role": role, "content": content}} | more)

    def prompt(self, text, **more):
        return self.message("user", text, **more)

    def answer(self, text, **more):
        return self.message("assistant", [{"type": "text", "text": text}], **more)

    def call(self, name, **given):
        call = f"toolu_{next(_numbers)}"
        self.message("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        return call

    def result(self, call, text="", is_error=False, **more):
        self.message(
            "user", [{"type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error}], **more
        )

    def bash(self, command, output="", code=0):
        self.result(self.call("Bash", command=command), f"Exit code {code}\n{output}" if code else output, bool(code))

    def edit(self, file, old, new):
        self.result(self.call("Edit", file_path=f"{self.cwd}/{file}", old_string=old, new_string=new), "Updated.")


class CodexLog(Log):
    def begin(self, **more):
        self.wrap("session_meta", {"id": self.conversation, "timestamp": self.at, "cwd": self.cwd} | more)
        self.say("user", f"<environment_context>\n  <cwd>{self.cwd}</cwd>\n</environment_context>")
        return self

    def wrap(self, kind, payload):
        self.append({"timestamp": self.at, "type": kind, "payload": payload})

    def item(self, kind, **fields):
        self.wrap("response_item", {"type": kind, **fields})

    def say(self, role, text):
        block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        self.item("message", role=role, content=[block])

    def call(self, name, output=None, **given):
        call = f"call_{next(_numbers)}"
        self.item("function_call", name=name, arguments=json.dumps(given), call_id=call)
        if output is not None:
            self.item("function_call_output", call_id=call, output=output)
        return call


class CursorLog(Log):
    def say(self, role, text, *calls):
        blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
        self.append({"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}})


class CursorStore:
    def __init__(self, path):
        self.path, self._headers = path, {}
        path.parent.mkdir(parents=True, exist_ok=True)
        for table in ("ItemTable", "cursorDiskKV"):
            self.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")

    def execute(self, statement, *bindings):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(statement, bindings)

    def put(self, key, value, table="cursorDiskKV"):
        is_raw = value is None or isinstance(value, bytes)
        self.execute(f"INSERT INTO {table} VALUES (?, ?)", key, value if is_raw else json.dumps(value))

    def add(self, composer, *bubbles, **fields):
        headers = self._headers.setdefault(composer, [])
        for bubble in bubbles:
            headers.append({"bubbleId": f"b{len(headers)}"})
            self.put(f"bubbleId:{composer}:{headers[-1]['bubbleId']}", bubble)
        self.put(f"composerData:{composer}", {"fullConversationHeadersOnly": headers, "text": "a draft", **fields})


class Claude(Case):
    source = "claude-sessions"

    def add(self, text, day):
        log = ClaudeLog(self.folder / "c1.jsonl")
        log.at = f"{day}T12:00:00.000Z"
        log.prompt(text)


class Codex(Case):
    source = "codex-sessions"

    def add(self, text, day):
        log = CodexLog(self.folder / "rollout-c1.jsonl")
        log.at = f"{day}T12:00:00.000Z"
        (log if log.path.exists() else log.begin()).say("user", text)


class Cursor(Case):
    source = "cursor-sessions"
    _store = None

    def add(self, text, day):
        self._store = self._store or CursorStore(self.folder / "state.vscdb")
        self._store.add("c1", {"type": 1, "text": text, "createdAt": f"{day}T12:00:00.000Z"})


CASES = [Claude, Codex, Cursor]
