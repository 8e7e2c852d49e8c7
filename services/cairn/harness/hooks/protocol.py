"""What each client sends a hook, and what it takes back."""

import json
import os
import re
from pathlib import Path
from typing import Any

from cairn.client.target import variable
from cairn.contract.errors import CairnError
from cairn.harness.hooks import state

Json = dict[str, Any]

EVENTS = ("session-start", "prompt", "tool-failure", "stop")
# Each client's names for them. Cursor takes no context with a prompt.
NAMES = {
    "claude-code": ("SessionStart", "UserPromptSubmit", "PostToolUseFailure", "Stop"),
    "codex": ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"),
    "gemini-cli": ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent"),
    "cursor": ("sessionStart", None, "postToolUse", "stop"),
}
_OTHER_FAILURE_NAMES = ("PostToolUse", "PostToolUseFailure", "postToolUseFailure")
_INPUT_BYTES_MAX = 16 << 20
_EXIT_CODE = r"(?im)^(?:error: )?(?:exit code:?|(?:process|command) exited with code) (-?\d+)"
_TROUBLE = r"(?i)error|exception|fatal|failed|panic|not found|no such|denied|refused"


def read_input() -> Json:
    """It ends with the object, since a client may leave standard input open."""
    data = bytearray()
    while len(data) <= _INPUT_BYTES_MAX:
        data += (chunk := os.read(0, 1 << 20))
        if chunk and not data[-16:].rstrip().endswith(b"}"):
            continue
        try:
            found = json.loads(data.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            if chunk:
                continue
            found = None
        if not isinstance(found, dict):
            raise CairnError("Standard input did not hold a JSON object. A hook is run by an agent's client.")
        return found
    raise CairnError(f"Standard input held more than {_INPUT_BYTES_MAX >> 20} MiB.")


def text_in(record: Json, *names: str) -> str:
    return next((value for name in names if isinstance(value := record.get(name), str) and value), "")


def as_object(value: object) -> Json:
    """Some clients send an object as its JSON text."""
    try:
        found = json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def folder_of(given: Json) -> Path:
    """Cursor runs a user's hooks in its own folder, so the process's comes last."""
    roots = given.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    named = (variable(f"{client}_PROJECT_DIR") for client in ("CURSOR", "GEMINI", "CLAUDE"))
    # On Windows, Cursor writes /c:/work.
    root = root[1:] if os.name == "nt" and root[2:3] == ":" else root
    folder = text_in(given, "cwd") or root or text_in(as_object(given.get("workspace")), "current_dir")
    return Path(folder or next(filter(None, named), "."))


def has_failed(result: object) -> bool | None:
    """By a tool's own account. None if it gives none."""
    fields = as_object(result)
    for source in (fields, as_object(fields.get("metadata"))):
        for name in ("exit_code", "exitCode"):
            if isinstance(source.get(name), int):
                return bool(source[name])
    if any(map(fields.get, ("error", "is_error", "isError"))):
        return True
    text = text_in(fields, "llmContent", "output") or (result if isinstance(result, str) else "")
    # Codex puts the code before the output, and Gemini CLI after it.
    codes = re.findall(_EXIT_CODE, f"{text[:300]}\n{text[-300:]}")
    return any(code != "0" for code in codes) if codes else None


def _output(result: object) -> str:
    if not (fields := as_object(result)):
        return result if isinstance(result, str) else ""
    names = ("stdout", "stderr", "output", "aggregated_output", "llmContent", "error")
    parts = [*(text_in(fields, name) for name in names), text_in(as_object(fields.get("error")), "message")]
    return "\n".join(dict.fromkeys(filter(None, parts)))


class Call:
    """One event of one conversation."""

    def __init__(self, event: str, client: str | None, given: Json) -> None:
        self.event, self.given = event, given
        self._name = text_in(given, "hook_event_name")
        # Cursor also runs the hooks that were installed for Claude Code.
        if "cursor_version" in given or "conversation_id" in given:
            client = "cursor"
        elif client is None:
            is_gemini = self._name in NAMES["gemini-cli"][1:]
            client = "gemini-cli" if is_gemini else "codex" if "turn_id" in given else "claude-code"
        self.client = client
        session = text_in(given, "conversation_id", "session_id") or self.transcript or os.urandom(8).hex()
        # The agent is told this name, so it may hold nothing but a name.
        self.session = session if re.fullmatch(r"[\w.:-]{1,100}", session, re.ASCII) else state.digest(session)
        self.claims = state.Claims(state.file_for("session", self.session))
        # A subagent has its parent's session, but has seen nothing that its parent was shown.
        self.shown = state.Claims(state.file_for("shown", self.session, text_in(given, "agent_id")))
        # There while the conversation waits for a brief that the server was too slow for.
        self.late_brief = state.file_for("late", self.session, text_in(given, "agent_id"))

    @property
    def transcript(self) -> str:
        return text_in(self.given, "transcript_path")

    @property
    def is_answerable(self) -> bool:
        """Not when the command was wired to another event, on which an answer could block."""
        place = EVENTS.index(self.event)
        known = [names[place] for names in NAMES.values()] + list(_OTHER_FAILURE_NAMES * (self.event == "tool-failure"))
        return bool(NAMES[self.client][place]) and (not self._name or self._name in known)

    def error(self) -> str:
        """What a tool printed when it failed. Empty if it did not."""
        given, tool = self.given, text_in(self.given, "tool_name")
        if given.get("is_interrupt") or "cairn_" in tool:
            return ""
        result = given.get("tool_response", given.get("tool_output"))
        if not (output := text_in(given, "error", "error_message")):
            failed, output = has_failed(result), _output(result)
            # Codex may give a command's output with no exit code.
            if failed is None and self.client == "codex" and tool == "Bash":
                failed = bool(re.search(_TROUBLE, output[-4000:]))
            if not failed:
                return ""
        # The clients' own wrapping is no part of the error.
        return re.sub(rf"{_EXIT_CODE}$|^Output: ?|^(?:Process Group PGID|Wall time|Chunk ID): .*", "", output).strip()

    def answer(self, text: str) -> str:
        if not text:
            return ""
        if self.client == "cursor":
            return json.dumps({"followup_message" if self.event == "stop" else "additional_context": text})
        if self.event == "stop" and self.client != "claude-code":
            return json.dumps({"decision": "block" if self.client == "codex" else "deny", "reason": text})
        name = self._name or NAMES[self.client][EVENTS.index(self.event)]
        return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
