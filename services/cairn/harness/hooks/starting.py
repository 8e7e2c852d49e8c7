"""`session-start`: the brief, and the name under which the agent writes."""

import re
import time
from contextlib import suppress
from pathlib import Path

from cairn.contract.errors import Rejected
from cairn.harness.hooks import state
from cairn.harness.hooks.place import Place
from cairn.harness.hooks.protocol import Call, text_in
from cairn.harness.hooks.showing import Say, owe_record, record, wants_reviewed

# A hook that is installed twice runs twice, at once or in turn.
_TWIN_SECONDS = 3
_REFRESH_SECONDS = 600
_RULE_FILES_MAX = 100
# In each folder from the root down to the working one.
_RULE_FILES = {
    "claude-code": ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"),
    "codex": ("AGENTS.override.md", "AGENTS.md"),
    "gemini-cli": ("GEMINI.md",),
    "cursor": ("AGENTS.md", ".cursorrules"),
}
_RULE_FOLDERS = {"claude-code": (".claude/rules", "*.md"), "cursor": (".cursor/rules", "*.mdc")}


def already_read(client: str, root: Path, folder: Path) -> list[str]:
    """The rule files that the client reads by itself, with those that they import or link to."""
    files: list[Path] = []
    for place in (each for each in (folder, *folder.parents) if each.is_relative_to(root)):
        here = [place / name for name in _RULE_FILES[client] if (place / name).is_file()]
        files += here[:1] if client == "codex" else here
    if client in _RULE_FOLDERS and (rules := root / _RULE_FOLDERS[client][0]).is_dir():
        files += sorted(filter(Path.is_file, rules.rglob(_RULE_FOLDERS[client][1])))
    for file in files:
        with suppress(OSError, ValueError):
            text = file.read_text("utf-8", "replace") if client in ("claude-code", "gemini-cli") else ""
            imported = (file.parent / name for name in re.findall(r"(?<!\S)@(\S+\.md)\b", text))
            for other in map(Path.resolve, (file, *imported)):
                if len(files) < _RULE_FILES_MAX and other not in files and other.is_relative_to(root):
                    files += [other] * other.is_file()
    return [file.relative_to(root).as_posix() for file in files[:_RULE_FILES_MAX]]


def age(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return f"{count} {unit}{'s' * (count > 1)}"
    return "less than a minute"


def _is_first(call: Call) -> bool:
    source = text_in(call.given, "source")
    if not call.claims.take(f"start {state.digest(source or 'startup')}", seconds=_TWIN_SECONDS):
        return False
    if source in ("compact", "clear"):
        call.shown.clear()
    return True


def _brief(call: Call, place: Place, say: Say, naming: str) -> list[str]:
    """Returns the ids in it."""
    reviewed = wants_reviewed()
    kept = place.file_for("brief", call.client, reviewed)
    if (last := state.load(kept)).get("text"):
        said = f"Cairn's server did not answer. This is its last brief, {age(time.time() - last['at'])} old."
        say(f"{naming}\n{said}\n{last['text']}")
    context = {"session": call.session, "folder": place.folder.relative_to(place.root).as_posix()}
    request = {"kind": "brief", "reviewedOnly": reviewed, "context": context}
    try:
        briefed = place.ask(request | {"alreadyRead": already_read(call.client, place.root, place.folder)})
    except Exception as error:
        if isinstance(error, Rejected) and error.code != "unavailable":
            say(naming)
        else:
            owe_record(call, call.shown.take(*last.get("ids", ())))
        raise
    say(f"{naming}\n{briefed['text']}".strip())
    state.save(kept, {"at": time.time(), "text": briefed["text"], "ids": briefed["ids"]})
    return list(briefed["ids"])


def start(call: Call, place: Place, say: Say) -> None:
    # With no state a brief may come twice, which is better than never. Saving it then fails aloud.
    with suppress(OSError):
        if not _is_first(call):
            return
    naming = (
        f'This conversation\'s Cairn session is {call.session}. Pass it as "session" on each write to Cairn, '
        "so that `cairn undo` finds them."
    )
    say(naming)
    with suppress(OSError):
        place.in_background("refresh", every=_REFRESH_SECONDS)
    call.shown.take(*_brief(call, place, say, naming))
    record(call, place)
