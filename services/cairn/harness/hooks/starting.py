"""`session-start`: the brief, and the name under which the agent writes."""

import re
import time
from contextlib import suppress
from pathlib import Path

from cairn.contract.errors import PASSING, Rejected
from cairn.contract.injected import BRIEF_BEGIN, BRIEF_END
from cairn.harness.hooks import state
from cairn.harness.hooks.place import Place
from cairn.harness.hooks.protocol import NAMES, Call, Json, text_in
from cairn.harness.hooks.showing import Say, owe_record, record, wants_reviewed

# A hook that is installed twice runs twice, at once or in turn.
_TWIN_SECONDS = 3
_REFRESH_SECONDS = 600
_RULE_FILES_MAX = 100
_FRESH_ENTRY = r"(?m)^- \[([a-z]-\d+), [^\]\n]*, fresh\] (.*)"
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


def _unwritten(text: str, files: list[Path]) -> str:
    """Without the entries that `brief --write` has put in these files, unless they have changed or gone stale."""
    written: set[tuple[str, str]] = set()
    for file in files:
        with suppress(OSError):
            block = file.read_text("utf-8", "replace").partition(BRIEF_BEGIN)[2].partition(BRIEF_END)[0]
            written.update(re.findall(_FRESH_ENTRY, block) if block else ())
    if not written:
        return text
    lines = [line for line in text.split("\n") if written.isdisjoint(re.findall(_FRESH_ENTRY, line))]
    # A heading that has lost its entries goes too.
    text = re.sub(r"(?m)^(?!- \[).*:\n(?!- \[)", "", "\n".join(lines))
    return text if "\n- [" in text else ""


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


def _kept(call: Call, place: Place) -> Path:
    return place.file_for("brief", call.client, wants_reviewed())


def _last(call: Call, place: Place) -> Json:
    last = state.load(path := _kept(call, place))
    if last and not abs(time.time() - last.get("at", 0)) < state.BRIEF_SECONDS:
        path.unlink(missing_ok=True)
        return {}
    return last


def _drop_kept(place: Place, still: str = "") -> None:
    """Each client's, unless it says only what the server still does."""
    lines = set(still.split("\n"))
    for path in (place.file_for("brief", client, reviewed) for client in NAMES for reviewed in (False, True)):
        if not lines.issuperset(state.load(path).get("text", "").split("\n")):
            with suppress(OSError):
                path.unlink()


def _refused(call: Call, place: Place, error: Exception) -> bool:
    """Whether the server has answered for good, as it does once a token is revoked."""
    if is_final := isinstance(error, Rejected) and error.code not in PASSING:
        call.late_brief.unlink(missing_ok=True)
        _drop_kept(place)
    return is_final


def _fetch(call: Call, place: Place) -> Json:
    context = {"session": call.session, "folder": place.folder.relative_to(place.root).as_posix()}
    read = already_read(call.client, place.root, place.folder)
    briefed = place.ask({"kind": "brief", "reviewedOnly": wants_reviewed(), "context": context, "alreadyRead": read})
    text = _unwritten(briefed["text"], [place.root / name for name in read])
    return {"at": time.time(), "text": text, "ids": briefed["ids"]}


def _settle(call: Call, place: Place, brief: Json) -> None:
    _drop_kept(place, brief["text"] + "\n")
    state.save(_kept(call, place), brief)
    call.shown.take(*brief["ids"])
    record(call, place)


def catch_up(call: Call, place: Place, say: Say) -> str:
    """Say the brief that `session-start` could not get, unless it is the last one, which was given instead."""
    given = state.load(call.late_brief).get("digest")
    try:
        brief = _fetch(call, place)
    except Rejected as rejection:
        _refused(call, place, rejection)
        raise
    try:
        call.late_brief.unlink()
    except FileNotFoundError:
        return ""  # the hook is installed twice
    replacing = "Cairn's server now answers. Its last brief, given earlier, is out of date." if given else ""
    say(text := "" if state.digest(brief["text"]) == given else f"{replacing}\n{brief['text']}".strip())
    _settle(call, place, brief)
    return text


def _brief(call: Call, place: Place, say: Say, naming: str) -> None:
    if (last := _last(call, place)).get("text"):
        said = f"Cairn's server did not answer. This is its last brief, {age(time.time() - last['at'])} old."
        say(f"{naming}\n{said}\n{last['text']}")
    # Before asking, since a hook that runs out of time is ended wherever it is.
    with suppress(OSError):
        state.save(call.late_brief, {"digest": state.digest(last["text"])} if last.get("text") else {})
    try:
        brief = _fetch(call, place)
    except Exception as error:
        if _refused(call, place, error):
            say(naming)
        else:
            owe_record(call, call.shown.take(*last.get("ids", ())))
        raise
    say(f"{naming}\n{brief['text']}".strip())
    call.late_brief.unlink(missing_ok=True)
    _settle(call, place, brief)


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
    if not place.has_store:
        return
    with suppress(OSError):
        place.in_background("refresh", every=_REFRESH_SECONDS)
    _brief(call, place, say, naming)
