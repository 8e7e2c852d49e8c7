"""The errors in a text, and their signatures: type and message, without what differs from one run to the next."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE_CHARS = 600
_ERRORS_MAX = 12
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_HINT = re.compile(
    r"err|exception|fail|fatal|panic|denied|refused|not |no such|cannot|can't|unable|timed? ?out|fault|"
    r"invalid|undefined|unknown|unexpected|already|killed|exceeded|no space|out of memory|(?-i:\bE[A-Z]{4})",
    re.IGNORECASE,
)
# An error with a type or a code begins there: what comes before it is a logger's, a test runner's or a person's.
_TYPED = re.compile(
    r"""\b(?:[A-Z]\w{0,60}(?:Error|Exception|Fault|Timeout|NotFound|DoesNotExist|Violation|Refused))\b(?![."'(])
    | \berror(?:\[\w+\]|\ [A-Z]{1,4}\d{3,5}\b)
    | \b(?:ERR_[A-Z_]{3,}|E(?:ACCES|ADDR[A-Z]+|AI_AGAIN|BUSY|CONN[A-Z]+|EXIST|[MN]FILE|NO[A-Z]{3,}|PERM|PIPE|RESOLVE
        |TIMEDOUT))\b""",
    re.VERBOSE,
)
_LABELLED = re.compile(r"\b(?:fatal error|error|fatal|panic|exception|err!?)(?:\]:?|:|(?<=!))\s*", re.IGNORECASE)
_BARE = re.compile(
    r"""command\ not\ found|:\ not\ found|no\ such\ (?:file|table|column|host)|permission\ denied|connection\ refused
    |segmentation\ fault|already\ in\ use|no\ space\ left|out\ of\ memory|undefined\ (?:reference|symbol)
    |^\W*(?:\S+:\ )*(?:cannot|can't|could\ not|couldn't|unable\ to|failed\ to)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SHELL = re.compile(r"^\W*(?:\S*/)?(?:ba|z|da)?sh: (?:line )?(?:\d+: )?")
_VARYING = re.compile(
    r"""\b[a-z][a-z0-9+]{1,12}://\S+                                           # an address
    | (?<![\w@])(?:[A-Za-z]:)?[\w.~-]*(?:[/\\]+[\w.@~+-]+)+[/\\]?              # a path
    | \b[\w-]+\.\w{1,5}(?=:\d|\(\d)                                            # a file with a line number
    | \b\d{4}-\d\d-\d\d(?:[T\ ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?)?
    | \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b
    | \b0x[0-9a-fA-F]+\b | \b(?=[a-f]*\d)[0-9a-f]{7,}\b | \blocalhost\b
    | (?<!\w)v?\d+(?:[.,:]\d+)*(?:[mnµu]?s|[mh]|[kKMGT]i?[Bb]?)?\b""",
    re.VERBOSE,
)
_WORD = re.compile(r"\w+")
# These end every failing run, whatever went wrong.
_FILLER = """a and above aborting assert assertion assertionerror be build call can code command compilation complete
    completed due equal err errno error errors exception exit exited expected fail failed failure false fatal for found
    in is it job last log make more most non none not npm of on previous process recent returned run see status step
    test tests the this to traceback true was with zero"""
_SAYS_NOTHING = frozenset(_FILLER.split())
_SUMS_UP = re.compile(r"could not compile|make(?:\[\d+\])?: \*\*\* \[|ELIFECYCLE|CalledProcessError|complete log of")
# A traceback quotes source lines, which name errors that did not happen.
_CODE = re.compile(r"[\s>}]*(?:except|raise|throw|catch|rescue|import|class|with|from \S+ import)\b")


class Error(NamedTuple):
    line: str  # as written, from where the error begins
    plain: str  # without what varies
    is_typed: bool

    @property
    def signature(self) -> str:
        return " ".join(_WORD.findall(self.plain.lower()))


def _lines(text: str) -> Iterator[str]:
    """An error that prose quotes counts as a line."""
    for whole in _COLOUR.sub("", text).splitlines():
        if _HINT.search(line := whole[:_LINE_CHARS]):
            quoted = (
                span for marks in ("`([^`]{12,})`", '["“「]([^"”」]{12,})["”」]') for span in re.findall(marks, line)
            )
            yield from [span for span in quoted if " " in span and _start(span) is not None] or [line]


def _start(line: str) -> int | None:
    if typed := _TYPED.search(line):
        return typed.start()
    if labelled := _LABELLED.search(line):
        return labelled.end()
    if _BARE.search(line):
        return shell.end() if (shell := _SHELL.match(line)) else 0
    return None


def says_nothing(text: str) -> bool:
    return _SAYS_NOTHING.issuperset(_WORD.findall(_VARYING.sub(" ", text).lower()))


def errors_in(text: str) -> list[Error]:
    """Those that say what went wrong, each once."""
    found: dict[str, Error] = {}
    for line in _lines(text):
        if (start := _start(line)) is None or _SUMS_UP.search(line) or _CODE.match(line):
            continue
        said = line[start:].strip()
        error = Error(said, _VARYING.sub(" ", said), bool(_TYPED.match(said)))
        if not says_nothing(said):
            found.setdefault(error.signature, error)
        if len(found) == _ERRORS_MAX:
            break
    return list(found.values())


def main_errors(text: str) -> list[Error]:
    """What a log is about: the errors that have a type, else the first, which the others follow from."""
    found = errors_in(text)
    return [error for error in found if error.is_typed] or found[:1]
