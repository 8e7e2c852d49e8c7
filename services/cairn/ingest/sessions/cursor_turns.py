"""Cursor's messages and tool calls, which its two stores give in much the same words.

Turns are known by their position alone, so that a conversation has the same notes from either store.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from cairn.ingest.lines import Record
from cairn.ingest.sessions.turns import (
    Command,
    Edit,
    Result,
    Said,
    Turn,
    exited,
    first_text,
    nested,
    patch,
    replacements,
    time_of,
    without_tagged,
)

_SHELL = re.compile(r"shell|bash|run_terminal_(?:cmd|command).*", re.IGNORECASE)
_EDIT = re.compile(
    r"write|(?:multi)?(?:strreplace|edit)|search_replace|delete|editnotebook|(?:edit|delete|create|write)_file.*",
    re.IGNORECASE,
)
_CONTEXT = re.compile(
    r"<(attached_files|timestamp|user_info|rules|system_reminder|additional_data|open_and_recently_viewed_files"
    r"|image_files|git_status|code_selection|hooks_context|system_notification)>"
)
_STAMP = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d)\s([AP]M) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)")


def prompt(text: str) -> Said:
    """Without the files and rules that Cursor sends along."""
    _, opened, query = without_tagged(_CONTEXT, text).rpartition("<user_query>")
    return Said("prompt", query.rpartition("</user_query>")[0] or query if opened else query)


def answer(text: str) -> Said:
    # It stands for hidden thinking.
    return Said("answer", text.replace("[REDACTED]", ""))


def time_in(text: str) -> int | None:
    if not (stamp := _STAMP.search(text)):
        return None
    month, day, half, sign, hours, minutes = stamp.groups("")
    try:
        written = f"{month} {day} {half} {sign or '+'}{hours:0>2}{minutes:0>2}"
        return int(datetime.strptime(written, "%b %d, %Y, %I:%M %p %z").timestamp() * 1000)
    except ValueError:
        return None


def _call(name: str, given: Record, raw: object) -> Command | Edit | None:
    if _SHELL.fullmatch(name):
        return Command("", first_text(given, "command"), first_text(given, "cwd", "working_directory"))
    if name in ("ApplyPatch", "apply_patch"):
        return patch("", first_text(given, "patch", "input") or str(raw))
    if not _EDIT.fullmatch(name):
        return None
    file = first_text(given, "path", "file_path", "relativeWorkspacePath", "target_file", "target_notebook")
    new = ("new_string", "newString", "contents", "content", "code_edit", "streamingContent")
    edits = given.get("edits") or [given]
    return replacements(
        "", file, [(first_text(each, "old_string", "oldString"), first_text(each, *new)) for each in edits]
    )


def tool(name: str, given: Record, raw: object, result: Result) -> Iterator[Turn]:
    if call := _call(name, given, raw):
        yield call
        yield result


def _result(data: Record) -> Result:
    result, status = nested(data.get("result")), data.get("status")
    decisions = (status, data.get("userDecision"), nested(data.get("additionalData")).get("status"))
    is_aborted = "ABORTED" in str(result.get("endedReason"))
    if result.get("rejected") or is_aborted or "rejected" in decisions or "cancelled" in decisions:
        return Result("", "stopped")
    output = first_text(result, "output") or first_text(nested(data.get("error")), "modelVisibleErrorMessage")
    if isinstance(code := result.get("exitCodeV2", result.get("exitCode")), int):
        return exited("", code, output)
    if "error" in decisions:
        return Result("", "failed", output)
    if status not in ("completed", None):
        return Result("", "stopped")
    # An exit code of 0 is left out where the result is saved as a protocol buffer.
    has_passed = ("success" in decisions or result.get("notInterrupted")) and not result.get("isRunningInBackground")
    return Result("", "passed" if has_passed else "unknown", output)


def bubble_turns(bubble: Record) -> Iterator[Turn]:
    text = first_text(bubble, "text", "rawText")
    if bubble.get("type") in (1, "user"):
        yield prompt(text)
    elif not bubble.get("isThought"):
        yield answer(text)
    if data := nested(bubble.get("toolFormerData")):
        given = nested(data.get("params")) | nested(data.get("rawArgs"))
        yield from tool(first_text(data, "name"), given, data.get("rawArgs"), _result(data))


def bubble_time(bubble: Record) -> int | None:
    return time_of(bubble.get("createdAt")) or time_of(bubble.get("timestamp"))
