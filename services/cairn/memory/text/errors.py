"""The errors in a log or in prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cairn.memory.text import signatures
from cairn.memory.text.terms import without_colour

_LINE_CHARS = 600
_ERRORS_MAX = 12
_HINT = re.compile(
    r"err|exception|fail|fatal|panic|denied|refused|not |no such|no required|cannot|can't|unable|timed? ?out|fault|"
    r"invalid|undefined|unknown|unexpected|already|killed|exceeded|no space|out of memory|(?-i:\bE[A-Z]{4})",
    re.IGNORECASE,
)
_QUOTED = [re.compile(marks) for marks in ("`([^`]*)`", '["“「]([^"”」]*)["”」]')]
# An error with a type or a code begins there: what comes before it is a logger's, a test runner's or a person's.
_TYPED = re.compile(
    r"""\b[A-Z]\w{0,60}(?:Error|Exception|Fault|Timeout|NotFound|DoesNotExist|Violation|Refused)\b(?![."'(])
    | (?<=\w\.)(?:[a-z]{0,20}(?:error|timeout)|[A-Z][a-z]+[A-Z]\w{1,60})(?=:\ )
    | \berror(?:\[\w+\]|\ [A-Z]{1,4}\d{3,5}\b) | \b[A-Z]{3}-\d{5}(?=:)
    | \b(?:ERR_[A-Z_]{3,}|E(?:ACCES|ADDR[A-Z]+|AI_AGAIN|BUSY|CONN[A-Z]+|EXIST|[MN]FILE|NO[A-Z]{3,}|PERM|PIPE|RESOLVE
        |TIMEDOUT))\b""",
    re.VERBOSE,
)
# The message follows one of these: a label, or a compiler's place in a file.
_LEAD = re.compile(
    r"""\b(?:(?:fatal\ )?error(?:\ response\ from\ daemon|\ from\ server)?|fatal|panic|exception|err!?)(?:\]:?|:|(?<=!))
    | ^\W*[\w./\\-]+\.\w{1,5}:\d+(?::\d+)?:\ (?!(?:fatal\ )?error|warning|note|in\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE = re.compile(
    r"""command\ not\ found|no\ such\ (?:file|table|column|host)|permission\ denied|connection\ refused
    |segmentation\ fault|already\ in\ use|no\ space\ left|out\ of\ memory|undefined\ (?:reference|symbol)
    |^\W*(?:\S+:\ )*(?:cannot|can't|could\ not|couldn't|unable\ to|failed\ to)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SHELL = re.compile(r"\W*(?:\S+: (?:line )?\d+: |(?:\S*/)?(?:ba|z|da)?sh: )")
# Each shell and each release has its own way to say these.
_RESPELT = [
    (re.compile(r"(?m)^(.{0,200}?)command not found: (\S+)$"), r"\1\2: command not found"),
    (re.compile(r"(?m)(?<=\S): not found$"), ": command not found"),
    (re.compile(r"thread '[^'\n]{1,80}'(?: \(\d+\))? panicked at \S+:\n"), "panic: "),
]
_SUMS_UP = re.compile(r"could not compile|make(?:\[\d+\])?: \*\*\* \[|ELIFECYCLE|CalledProcessError|complete log of")
# A traceback quotes source lines, which name errors that did not happen.
_CODE = re.compile(r"[\s>}]*(?:except|raise|throw|catch|rescue|import|class|with|from \S+ import)\b")


class Error(NamedTuple):
    line: str
    plain: str  # its type and message, without what varies
    is_typed: bool

    @property
    def signature(self) -> str:
        return signatures.signature(self.plain)


def _start(line: str) -> int | None:
    if typed := _TYPED.search(line):
        return typed.start()
    if lead := _LEAD.search(line):
        return lead.end()
    if _BARE.search(line):
        return shell.end() if (shell := _SHELL.match(line)) else 0
    return None


def _lines(text: str) -> Iterator[str]:
    """An error that prose quotes counts as a line."""
    text = without_colour(text).replace("\r\n", "\n")
    for pattern, spelling in _RESPELT if "not found" in text or "panicked" in text else ():
        text = pattern.sub(spelling, text)
    for whole in text.splitlines():
        if _HINT.search(line := whole[:_LINE_CHARS]):
            quoted = (span for marks in _QUOTED for span in marks.findall(line))
            yield from [span for span in quoted if " " in span and _start(span) is not None] or [line.strip()]


def errors_in(text: str) -> list[Error]:
    """Those that say what went wrong, each once."""
    found: dict[str, Error] = {}
    for line in _lines(text):
        if (start := _start(line)) is None or _SUMS_UP.search(line) or _CODE.match(line):
            continue
        error = Error(line, signatures.plain(line[start:]), bool(_TYPED.match(line, start)))
        if not signatures.says_nothing(error.plain):
            found.setdefault(error.signature, error)
        if len(found) == _ERRORS_MAX:
            break
    return list(found.values())


def main_errors(text: str) -> list[Error]:
    """What a log is about: the errors that have a type, else the first, which the others follow from."""
    found = errors_in(text)
    return [error for error in found if error.is_typed] or found[:1]


def is_output(text: str) -> bool:
    """Whether a program wrote it about a failure, as against a person's question, even if no error is recognised."""
    return bool(errors_in(text) or (_HINT.search(text) and re.search(r": |\n", text.strip())))
