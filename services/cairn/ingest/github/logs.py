"""The failing part of a job's log, found in one pass and in bounded memory."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cairn.contract.limits import MIB

_LOG_CHARS_MAX = 256 * MIB
_LINE_CHARS_MAX = 400
# Before colours are taken out.
_RAW_LINE_CHARS_MAX = 4000
_TAIL_LINES = 60
_EARLIER_LINES_MAX = 30
_CONTEXT_LINES = 2
_ERROR_LINES_MAX = 5

_STAMP = re.compile(r"\ufeff?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d+)?Z ?")
_NOISE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(.|[\0-\x08\x0b-\x1f\ufeff\ufffd]")
_MARKER = re.compile(r"##\[(\w+)\]")
_AFTER_STEPS = ("Post job cleanup.", "Cleaning up orphan processes")
_HINT = re.compile("rror|ERR|xception|FAIL|anic|atal|FATAL|not found|denied|^E  |●|not ok ")
_CAUSE = re.compile(
    r"\w(?:Error|Exception)(?: \[\w+\])?(?::|$)|(?<![\w-])(?i:error|fatal|panic)(?: ?\[\w+\]| [A-Z]+\d+)?:|panicked at"
    r"|^E   |\d:\d+ +error |command not found|(?i:permission denied)"
)
_SYMPTOM = re.compile(r"\bFAIL(?:ED|URE)?\b|\bERROR\b|npm (?:ERR!|error)|^\s*(?:● |not ok )")
# What any failure ends with.
_GENERIC = re.compile(r"Process completed with exit code|The process '.*' failed with exit code|make.*: \*\*\* ")


class Excerpt(NamedTuple):
    text: str
    error: str  # the few lines that best say what failed


class _Step:
    def __init__(self, command: str = "", is_cleanup: bool = False) -> None:
        self.command, self.is_cleanup = command, is_cleanup
        self.failed_at: str | None = None
        self._count = self._context = 0
        self._tail: deque[tuple[int, str]] = deque(maxlen=_TAIL_LINES)
        self._earlier: dict[int, str] = {}
        # Lines that say what failed, the most telling kind first.
        self._telling: list[dict[str, None]] = [{}, {}, {}]

    def __bool__(self) -> bool:
        return bool(self._tail)

    def add(self, line: str, is_error: bool) -> None:
        self._count += 1
        self._tail.append((self._count, line))
        if (is_error or _HINT.search(line)) and not _GENERIC.match(line):
            kinds = (is_error, _CAUSE.search(line), _SYMPTOM.search(line))
            lines = next((lines for lines, fits in zip(self._telling, kinds, strict=True) if fits), None)
            if lines is not None:
                self._context = _CONTEXT_LINES + 1
                if len(lines) < _ERROR_LINES_MAX and line.strip() not in lines:
                    lines[line.strip()] = None
                    self._earlier[self._count] = line
        if self._context and len(self._earlier) < _EARLIER_LINES_MAX:
            self._context -= 1
            self._earlier[self._count] = line

    def excerpt(self) -> Excerpt:
        shown, last = [f"$ {self.command}"] if self.command else [], 0
        for number, line in sorted((self._earlier | dict(self._tail)).items()):
            shown += [line] if number == last + 1 else ["…", line]
            last = number
        tail = [line.strip() for _, line in self._tail]
        error = next(filter(None, self._telling), None) or [line for line in tail if not _GENERIC.match(line)][-3:]
        return Excerpt("\n".join(shown), "\n".join(error or tail[-1:]))


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    rest, size = "", 0
    for chunk in chunks:
        *whole, rest = (rest + chunk).split("\n")
        yield from whole
        rest, size = rest[:_RAW_LINE_CHARS_MAX], size + len(chunk)
        if size > _LOG_CHARS_MAX:
            rest = "(The rest of the log is too long to read.)"
            break
    yield rest


def _steps(chunks: Iterable[str]) -> Iterator[_Step]:
    step, stamp, in_preamble = _Step(), "", False
    for raw in _lines(chunks):
        line = raw[:_RAW_LINE_CHARS_MAX]
        if match := _STAMP.match(line):
            stamp, line = match[1], line[match.end() :]
        # A progress bar draws over itself.
        line = _NOISE.sub("", line.rstrip().rpartition("\r")[2]).rstrip()[:_LINE_CHARS_MAX]
        marker = None
        if match := _MARKER.match(line):
            marker, line = match[1], line[match.end() :]
        if marker == "group" and line.startswith("Run "):
            yield step
            # This group repeats the step's script and lists its environment.
            step, in_preamble = _Step(line.removeprefix("Run ")), True
        elif line in _AFTER_STEPS:
            yield step
            step, in_preamble = _Step(is_cleanup=True), False
        elif marker == "endgroup":
            in_preamble = False
        elif marker == "error":
            step.failed_at = stamp
            step.add(line, is_error=True)
        elif line and not in_preamble and marker not in ("group", "debug", "section"):
            step.add(line, is_error=False)
    yield step


def failing_part(chunks: Iterable[str], began: str = "") -> Excerpt:
    """`began` is when the failed step did, in UTC to the second: an earlier error was allowed to pass."""
    failed = last = None
    for step in _steps(chunks):
        if step.failed_at is not None:
            failed = step
            if step.failed_at >= began:
                break
        elif step and not step.is_cleanup:
            last = step
    return (failed or last or _Step()).excerpt()
