"""Shorten text without cutting a credential, or Cairn's own marks, so that they are no longer recognised."""

import re

from cairn.contract.injected import without_injected
from cairn.contract.secrets import redact

# Longer than any credential that may begin in the part kept.
_MARGIN_CHARS = 8000
_NOTE_CHARS_MAX = 100_000
_LINE_CHARS_MAX = 400
_HEAD_CHARS, _ERRORS_CHARS, _TAIL_CHARS = 1000, 1500, 1500

_COLOURS = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_TROUBLE = re.compile(
    r"error|err!|exception|fail|fatal|panic|traceback|assert|denied|refused|not found|no such|cannot|can't|unable"
    r"|could not|undefined|invalid|missing|timed out|unknown|no module"
)
# What tools print when they fail, and source code seldom begins a line with.
FAILURE = re.compile(
    r"^(?:Traceback \(most|[\w.]*(?:Error|Exception)(?: \[\w+\])?: |E {3}|FAIL(?:ED)?\b|--- FAIL|ERROR\b"
    r"|(?:fatal|panic|error)(?:\[\w+\])?: |npm (?:ERR!|error)|make(?:\[\d+\])?: \*\*\*"
    r"|\S+[:)] (?:- )?(?:fatal )?error\b|[= ]*(?:Tests?:? +)?[1-9]\d* failed|test result: FAILED)",
    re.MULTILINE,
)


def tells_of_trouble(text: str) -> bool:
    return bool(_TROUBLE.search(text.lower()))


def opening(text: str, chars: int) -> str:
    text = redact(without_injected(text).strip()[: chars + _MARGIN_CHARS])
    return text if len(text) <= chars else text[: chars - 1].rstrip() + "…"


def in_parts(text: str) -> list[str]:
    """All of it, divided between lines where there are any."""
    if len(text) > _NOTE_CHARS_MAX:
        text = redact(text)
    parts, start = [], 0
    while len(text) - start > _NOTE_CHARS_MAX:
        limit = start + _NOTE_CHARS_MAX
        earliest = limit - _NOTE_CHARS_MAX // 2
        end = text.rfind("\n", earliest, limit) + 1 or text.rfind(" ", earliest, limit) + 1 or limit
        parts.append(text[start:end])
        start = end
    return [part for part in (*parts, text[start:]) if part.strip()]


def as_shown(output: str) -> str:
    """As a terminal leaves it: without colours, or the progress bars that were written over."""
    output = without_injected(_COLOURS.sub("", output))
    if "\r" in output:
        output = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in output.split("\n"))
    return output.strip("\n").rstrip()


def _fitting(numbers: list[int] | range, lines: list[str], chars: int) -> list[int]:
    taken = []
    for number in numbers:
        chars -= min(len(lines[number]), _LINE_CHARS_MAX) + 1
        if chars < 0:
            break
        taken.append(number)
    return taken


def _error_lines(lines: list[str], among: range) -> list[int]:
    """The surest first, each with the line after it, and none twice."""
    troubled = {lines[number]: number for number in reversed(among) if tells_of_trouble(lines[number])}
    ranked = sorted(troubled.values(), key=lambda number: (not FAILURE.match(lines[number]), number))
    return list(dict.fromkeys(near for number in ranked for near in (number, number + 1) if near in among))


def excerpt(output: str) -> str:
    """The head, the tail, and the errors between them."""
    output = redact(output)
    if len(output) <= _HEAD_CHARS + _ERRORS_CHARS + _TAIL_CHARS:
        return output
    lines = output.split("\n")
    head = _fitting(range(len(lines)), lines, _HEAD_CHARS)
    tail = _fitting(range(len(lines) - 1, len(head) - 1, -1), lines, _TAIL_CHARS)
    errors = _fitting(_error_lines(lines, range(len(head), len(lines) - len(tail))), lines, _ERRORS_CHARS)
    kept, expected, half = [], 0, _LINE_CHARS_MAX // 2
    for number in sorted(head + errors + tail):
        line = lines[number]
        kept += ["[…]"] if number > expected else []
        kept.append(line if len(line) <= _LINE_CHARS_MAX else f"{line[:half]}…{line[-half:]}")
        expected = number + 1
    return "\n".join(kept)
