"""What every client's records are translated to."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from cairn.contract.times import FOREVER
from cairn.ingest.lines import Record, parse

# `stopped` is a refusal or an interruption, which says nothing about the command.
Outcome = Literal["passed", "failed", "stopped", "unknown"]

# What a record of an unexpected shape makes a translation raise.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CLOSING = re.compile(r"</([\w-]++)>")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_PATCH_FRAME = re.compile(r"^\*\*\* (?:Begin Patch|End Patch|End of File).*\n?|^[ @].*\n?", re.MULTILINE)


class Heading(NamedTuple):
    id: str
    cwd: str | None = None
    at: int | None = None  # for turns that have no time of their own
    parent: str | None = None  # the id of the conversation that started this subagent
    origin: str | None = None  # the same in every fork of a conversation
    is_wanted: bool = True


class Said(NamedTuple):
    type: Literal["prompt", "answer"]
    text: str
    id: str = ""  # without one, a turn is known by its position
    is_aside: bool = False  # it neither opens nor closes the work in hand


class Command(NamedTuple):
    id: str
    text: str
    folder: str = ""


class Edit(NamedTuple):
    id: str
    files: tuple[str, ...]
    change: str


class Result(NamedTuple):
    id: str  # that of its call
    outcome: Outcome
    output: str = ""
    exit_code: int | None = None
    is_running: bool = False
    job: str | None = None  # the name under which it goes on running
    command: str | None = None  # for a result that may not carry its call's id, and has all of the output


class Poll(NamedTuple):
    """A call whose result tells how a running command is getting on."""

    id: str
    job: str


class Title(NamedTuple):
    text: str
    rank: int = 1  # a higher one is not replaced by a lower


Turn = Said | Command | Edit | Result | Poll | Title


def exited(call: str, code: int, output: str) -> Result:
    # 130 is Ctrl-C.
    return Result(call, "passed" if code == 0 else "stopped" if code == 130 else "failed", output, code)


def time_of(value: object) -> int | None:
    """From milliseconds, or any form of ISO 8601. Clients write UTC."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        value = round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    return int(value) if isinstance(value, int | float) and 0 < value < FOREVER else None


def first_text(record: Record, *names: str) -> str:
    return next((value for name in names if isinstance(value := record.get(name), str) and value), "")


def nested(value: object) -> Record:
    """An object, which may have been saved as JSON inside a string. Empty if it is anything else."""
    if isinstance(value, str | bytes):
        try:
            value = parse(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def blocks_of(content: Any) -> list[Record]:
    blocks = content if isinstance(content, list) else [content] if content else []
    return [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]


def texts_of(content: Any) -> list[str]:
    kinds = ("text", "input_text", "output_text")
    return [first_text(block, "text") for block in blocks_of(content) if block.get("type") in kinds]


def tagged(name: str, text: str) -> str | None:
    _, opened, rest = text.partition(f"<{name}>")
    return rest.partition(f"</{name}>")[0].strip() if opened else None


def without_tagged(opening: re.Pattern[str], text: str) -> str:
    """Without each element whose name the pattern captures. One that is never closed is only talk about it."""
    kept, done, last = [], 0, None
    for found in opening.finditer(text):
        # Searching on from each opening would read the rest of the text again and again.
        if last is None:
            last = {tag[1]: tag.start() for tag in _CLOSING.finditer(text)}
        if done <= found.start() < last.get(found[1], 0):
            kept.append(text[done : found.start()])
            done = text.index(closing := f"</{found[1]}>", found.end()) + len(closing)
    return "".join(kept) + text[done:]


def replacements(call: str, file: str, pairs: Iterable[tuple[str, str]]) -> Edit:
    return Edit(call, (file,) if file else (), "\n".join(_changed_lines(old, new) for old, new in pairs))


def _changed_lines(old: str, new: str) -> str:
    if "PRIVATE KEY" in old or "PRIVATE KEY" in new:
        return ""  # as changed lines, without its header, a key would not be recognised
    before, after = old.splitlines(), new.splitlines()
    kept = set(before) & set(after)
    return "\n".join(
        sign + line for sign, lines in (("- ", before), ("+ ", after)) for line in lines if line not in kept
    )


def patch(call: str, text: str) -> Edit:
    """In the format of `apply_patch`."""
    files = tuple(dict.fromkeys(file.strip() for file in _PATCHED.findall(text)))
    change = "" if "PRIVATE KEY" in text else _PATCH_FRAME.sub("", text[max(text.find("*** Begin Patch"), 0) :])
    # With its sign attached, a credential that begins a line may not be recognised.
    change = re.sub(r"(?m)^[+-]", r"\g<0> ", change)
    return Edit(call, files, _PATCHED.sub(r"\1:" if len(files) > 1 else "", change))
