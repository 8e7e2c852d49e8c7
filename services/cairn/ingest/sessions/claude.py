"""Claude Code's conversations."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cairn.ingest.lines import Record
from cairn.ingest.sessions.clipping import tells_of_trouble
from cairn.ingest.sessions.logs import Sessions
from cairn.ingest.sessions.reading import Dialect
from cairn.ingest.sessions.turns import (
    UUID,
    Command,
    Heading,
    Poll,
    Result,
    Said,
    Title,
    Turn,
    blocks_of,
    exited,
    first_text,
    nested,
    replacements,
    tagged,
    texts_of,
    without_tagged,
)

_TITLES = {"summary": ("summary", 1), "ai-title": ("aiTitle", 2), "custom-title": ("customTitle", 3)}
_CONTEXT = re.compile(
    r"<(system-reminder|ide_selection|ide_opened_file|ide_diagnostics|[a-z-]+-hook|local-command-[a-z]+"
    r"|task-notification|bash-notification)>"
)
_NOT_TYPED = ("[Request interrupted by user", "This session is being continued from a previous", "Caveat: The messages")
_SETTINGS = frozenset({"/model", "/compact", "/effort", "/config", "/resume", "/rename", "/add-dir", "/mcp", "/export"})
_STOPPED = re.compile(
    r"The user doesn't want to|\[Request interrupted by user|<tool_use_error>|Interrupted by user|User rejected"
    r"|Permission (?:to use|for this) |Claude requested permissions|This (?:Bash )?command (?:requires|contains)"
    r"|PreToolUse:|.{0,40}\bblocked by (?:\w+ )?hook|Hook .{0,80}denied"
)
_USER_SAID = re.compile(
    r"(?:The user doesn't want to .*?the user (?:said|provided the following reason for the rejection):"
    r"|User has answered your questions?:)\s*(.*?)(?: You can now continue.*)?\Z",
    re.DOTALL,
)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d+)\n?")
_BACKGROUND = re.compile(r"Command (?:running in|was manually) background.*? ID: ([\w-]+)")
_REPORT = re.compile(r"<retrieval_status>|<status>(?:running|completed|failed|killed)</status>")


def _calls(block: Record) -> Iterator[Turn]:
    call, name, given = block["id"], block.get("name"), nested(block.get("input"))
    if name in ("Bash", "PowerShell"):
        yield Command(call, first_text(given, "command"))
    elif name in ("BashOutput", "TaskOutput"):
        yield Poll(call, first_text(given, "bash_id", "task_id"))
    elif name in ("ExitPlanMode", "exit_plan_mode"):
        yield Said("answer", first_text(given, "plan"), call)
    elif name in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
        pairs = [
            (first_text(edit, "old_string"), first_text(edit, "new_string", "content", "new_source"))
            for edit in given.get("edits") or [given]
        ]
        yield replacements(call, first_text(given, "file_path", "notebook_path"), pairs)


def _report(call: str, text: str) -> Result:
    """On a command that runs in the background."""
    output = "".join(f"{part}\n" for name in ("stdout", "stderr", "output") if (part := tagged(name, text)))
    status, code = tagged("status", text), tagged("exit_code", text) or ""
    if status in ("completed", "failed") and code.isdigit():
        return exited(call, int(code), output)
    return Result(call, "stopped" if status == "killed" else "unknown", output, is_running=status != "killed")


def _result(call: str, text: str, is_error: bool, details: Record) -> Result:
    if details.get("interrupted") or (is_error and (_STOPPED.match(text) or "[Request interrupted by" in text[:80])):
        return Result(call, "stopped")
    if not is_error:
        job = first_text(details, "backgroundTaskId") or ((found := _BACKGROUND.match(text)) and found[1])
        if job:
            return Result(call, "unknown", is_running=True, job=job)
        return _report(call, text) if _REPORT.match(text) else Result(call, "passed", text)
    if code := _EXIT_CODE.match(text):
        return exited(call, int(code[1]), text[code.end() :])
    # Early versions give the user's reason for a refusal as the whole error.
    is_remark = re.fullmatch(r"[^\s:]+(?: [^\s:]+){3,}", text) and not tells_of_trouble(text)
    return Result(call, "unknown" if is_remark else "failed", text)


def _results(block: Record, details: Record) -> Iterator[Turn]:
    call, text = block["tool_use_id"], without_tagged(_CONTEXT, "\n".join(texts_of(block.get("content"))))
    yield _result(call, text, bool(block.get("is_error")), details)
    if (block.get("is_error") or "answers" in details) and (said := _USER_SAID.match(text)):
        yield Said("prompt", said[1], f"{call}-reply", is_aside=True)


def _typed(text: str, record: Record, is_aside: bool) -> Iterator[Turn]:
    uuid = first_text(record, "uuid")
    if text.lstrip().startswith("<task-notification>") and (code := re.search(r"exit code (\d+)", text)):
        yield Poll(uuid, tagged("task-id", text) or "")
        yield exited(uuid, int(code[1]), "")
    text = without_tagged(_CONTEXT, text).strip()
    if text.startswith("<bash-input>"):
        yield Command(uuid, tagged("bash-input", text) or "")
    elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
        output = "\n".join(tagged(name, text) or "" for name in ("bash-stdout", "bash-stderr"))
        yield Result(first_text(record, "parentUuid"), "unknown", output)
    elif text.startswith(("<command-name>", "<command-message>")):
        name, arguments = tagged("command-name", text) or "", tagged("command-args", text) or ""
        # The client's own commands begin with their name, and the user's with a message.
        if name not in _SETTINGS and (arguments or text.startswith("<command-message>")):
            yield Said("prompt", f"{name} {arguments}", uuid, is_aside)
    elif not text.startswith(_NOT_TYPED):
        yield Said("prompt", text, uuid, is_aside)


class _Claude(Dialect):
    client, name = "claude", "Claude Code"

    def is_own(self, record: Record) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            return isinstance(record.get("message"), dict)
        return kind in ("summary", "file-history-snapshot") or (kind is not None and "sessionId" in record)

    def heading(self, path: Path, records: Iterator[Record]) -> Heading | None:
        first = next((record for record in records if record.get("type") in ("user", "assistant")), None)
        if first is None:
            return None
        cwd, session = first_text(first, "cwd") or None, first_text(first, "sessionId") or path.stem
        if agent := first.get("isSidechain") and first_text(first, "agentId"):
            is_warmup = texts_of(first["message"].get("content")) == ["Warmup"]
            return Heading(f"{session}/agent-{agent}", cwd, parent=session, is_wanted=not is_warmup)
        # A resumed conversation can begin with records that name the one before.
        return Heading(path.stem if UUID.fullmatch(path.stem) else session, cwd, origin=first_text(first, "uuid"))

    def turns(self, record: Record) -> Iterator[Turn]:
        kind = record.get("type")
        if kind in _TITLES:
            field, rank = _TITLES[kind]
            yield Title(first_text(record, field), rank)
        elif kind == "attachment":
            attached = nested(record.get("attachment"))
            if attached.get("type") == "queued_command":
                yield from _typed("\n\n".join(texts_of(attached.get("prompt"))), record, is_aside=True)
        elif kind in ("user", "assistant"):
            yield from self._message(record)

    def _message(self, record: Record) -> Iterator[Turn]:
        message = record["message"]
        flags = ("isMeta", "isCompactSummary", "isApiErrorMessage")
        if any(map(record.get, flags)) or message.get("model") == "<synthetic>":
            return
        blocks = blocks_of(message.get("content"))
        text = "\n\n".join(texts_of(blocks))
        # Early versions wrote a subagent's records among those of its parent.
        is_aside = bool(record.get("isSidechain")) and "agentId" not in record
        if text and record["type"] == "assistant":
            yield Said("answer", text, first_text(record, "uuid"), is_aside)
        for block in blocks:
            if block.get("type") == "tool_use":
                yield from _calls(block)
            elif block.get("type") == "tool_result":
                details = record.get("toolUseResult")
                yield from _results(block, details if isinstance(details, dict) else {})
        if text and record["type"] == "user":
            yield from _typed(text, record, is_aside)


class ClaudeSessions(Sessions):
    dialect = _Claude()

    def homes(self) -> list[Path]:
        return [Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute() / "projects"]
