"""Codex's conversations: unwrapped, wrapped and paginated.

All three hold the items that the model saw. Their events only repeat those, but for exit codes and titles.
"""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from cairn.ingest.lines import Record, parse
from cairn.ingest.sessions.logs import Sessions
from cairn.ingest.sessions.reading import Dialect
from cairn.ingest.sessions.shell import script_of
from cairn.ingest.sessions.turns import (
    UUID,
    Command,
    Heading,
    Poll,
    Result,
    Said,
    Title,
    Turn,
    exited,
    first_text,
    nested,
    patch,
    tagged,
    texts_of,
    time_of,
)

_NOT_TYPED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|user_shell_command|skill|subagent_notification"
    r"|hook_prompt|user_action|recommended_plugins|/?image)[ >]|# AGENTS\.md instructions"
    r"|Another language model started to solve this problem|Warning: (?:apply_patch was|The maximum number of))"
)
_REQUEST = "## My request for Codex:"
_SHELLS = frozenset({"shell", "shell_command", "exec_command", "container.exec", "local_shell"})
_HEADER = re.compile(r"\A((?:(?:Chunk ID|Wall time|Exit code|Process|Original|Total|Script)\b.*\n)+)Output:\n?")
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d+)")
_RUNNING = re.compile(r"running with session ID (\d+)")
_STOPPED = re.compile(r".{0,200}?(?:(?:rejected|aborted) by (?:the )?user|; reject command)|aborted\Z", re.DOTALL)
_STRING = r'"(?:[^"\\]|\\.)*"'
_SCRIPTED_COMMAND = re.compile(rf"""\btools\.exec_command\(\s*\{{[^{{}}]*?\bcmd"?:\s*({_STRING}|'[^']*'|`[^`]*`)""")
_SCRIPTED_PATCH = re.compile(r'"\*\*\* Begin Patch(?:[^"\\]|\\.)*+"?|`\*\*\* Begin Patch(?:[^`\\]|\\.)*+`?')


def _item(record: Record) -> Record:
    payload: Record = record.get("payload", record)
    return payload


def _said(item: Record) -> Iterator[Turn]:
    texts = texts_of(item.get("content"))
    if item.get("role") == "assistant":
        yield Said("answer", "\n\n".join(texts))
    elif item.get("role") == "user" and (typed := [text for text in texts if not _NOT_TYPED.match(text)]):
        text = "\n\n".join(typed)
        yield Said("prompt", text.split(_REQUEST, 1)[-1] if text.startswith("# ") else text)


def _shell(call: str, given: Record) -> Turn:
    command = given.get("command") or given.get("cmd") or ""
    if isinstance(command, list):
        if command[0] in ("apply_patch", "applypatch"):
            return patch(call, command[-1])
        command = script_of(command) or shlex.join(command)
    if re.match(r"(?:cd \S+ && )?\s*apply_?patch\b", command):
        return patch(call, command[: command.rfind("*** End Patch")])
    return Command(call, command, first_text(given, "workdir", "working_directory"))


def _literal(source: str) -> str:
    try:
        return str(parse(source))
    except ValueError:
        return source[1:-1]


def _script(call: str, source: str) -> Iterator[Turn]:
    """JavaScript that calls the tools, and has one result for them all."""
    patches = [_literal(text) for text in _SCRIPTED_PATCH.findall(source)]
    commands = [_literal(text) for text in _SCRIPTED_COMMAND.findall(source)]
    if patches:
        yield patch(f"{call}-edit" if commands else call, "\n".join(patches))
    if commands:
        if patches:
            yield Result(f"{call}-edit", "unknown")
        yield Command(call, "\n".join(commands))
        # What other tools returned, Cairn's among them, cannot be told from the commands' output.
        if set(re.findall(r"\btools\.(\w+)", source)) - {"exec_command", "apply_patch", "write_stdin"}:
            yield Result(call, "unknown")


def _calls(item: Record) -> Iterator[Turn]:
    call, name = first_text(item, "call_id", "id"), item.get("name", "local_shell")
    given = nested(item.get("arguments") or item.get("action"))
    if name in _SHELLS:
        yield _shell(call, given)
    elif name == "apply_patch":
        yield patch(call, first_text(item, "input") or first_text(given, "input"))
    elif name == "write_stdin":
        yield Poll(call, str(given.get("session_id")))
    elif name == "exec":
        yield from _script(call, first_text(item, "input"))


def _result(call: str, given: object) -> Result:
    text = first_text(given, "content") if isinstance(given, dict) else "".join(texts_of(given))
    header = found[1] if (found := _HEADER.match(text)) else ""
    output = text[found.end() :] if found else text
    if exit_code := _EXIT_CODE.search(header):
        return exited(call, int(exit_code[1]), output)
    if running := _RUNNING.search(header):
        return Result(call, "unknown", output, is_running=True, job=running[1])
    wrapped = nested(output) if output.startswith("{") else {}
    code = nested(wrapped.get("metadata", wrapped)).get("exit_code")
    output = first_text(wrapped, "output") if "output" in wrapped else output
    if code != 0 and _STOPPED.match(output):
        return Result(call, "stopped")
    if isinstance(code, int):
        return exited(call, code, output)
    is_failure = "Script failed" in header or output.startswith(
        ("apply_patch verification", "failed ", "execution error")
    )
    return Result(call, "failed" if is_failure else "unknown", output)


def _events(event: Record) -> Iterator[Turn]:
    done = nested(event.get("item")) or event
    if done.get("type") == "thread_name_updated":
        yield Title(first_text(done, "thread_name"))
    elif done.get("type") in ("exec_command_end", "CommandExecution") and isinstance(done.get("exit_code"), int):
        call = first_text(done, "call_id", "id")
        output = first_text(done, "aggregated_output", "formatted_output", "stderr", "stdout")
        if done.get("status") == "declined" or (done["exit_code"] and _STOPPED.match(output)):
            yield Result(call, "stopped")
        elif output or not done["exit_code"]:
            ran = _shell(call, done)
            yield exited(call, done["exit_code"], output)._replace(
                command=ran.text if isinstance(ran, Command) else None
            )


class _Codex(Dialect):
    client, name = "codex", "Codex"

    def is_own(self, record: Record) -> bool:
        if "payload" in record:
            return record.get("type") in ("session_meta", "response_item", "turn_context", "event_msg")
        return "record_type" in record or ("type" not in record and {"id", "timestamp", "instructions"} <= set(record))

    def heading(self, path: Path, records: Iterator[Record]) -> Heading | None:
        first = next(records)
        meta = _item(first) if first.get("type", "session_meta") == "session_meta" else {}
        named = UUID.search(path.stem)
        conversation = first_text(meta, "id") or (named[0] if named else path.stem)
        spawn = nested(nested(nested(meta.get("source")).get("subagent")).get("thread_spawn"))
        heading = Heading(
            conversation,
            first_text(meta, "cwd") or None,
            time_of(meta.get("timestamp")),
            parent=first_text(spawn, "parent_thread_id") or None,
            origin=first_text(meta, "forked_from_id") or conversation,
        )
        # A fork goes on with the first lines of the conversations that it descends from.
        for record in records:
            item = _item(record)
            if record.get("type") == "session_meta":
                heading = heading._replace(origin=first_text(item, "id"))
                continue
            cwd = first_text(item, "cwd") or tagged("cwd", "".join(texts_of(item.get("content"))))
            heading = heading._replace(cwd=heading.cwd or cwd)
            if heading.cwd or any(self.turns(record)):
                return heading
        return None

    def turns(self, record: Record) -> Iterator[Turn]:
        item = _item(record)
        if record.get("type") == "event_msg":
            yield from _events(item)
        elif (kind := item.get("type")) == "message":
            yield from _said(item)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            yield from _calls(item)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield _result(item["call_id"], item.get("output"))


class CodexSessions(Sessions):
    dialect = _Codex()

    def homes(self) -> list[Path]:
        home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
        return [home / "sessions", home / "archived_sessions"]
