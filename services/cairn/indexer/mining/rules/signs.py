"""Weigh one sentence or block of code: how surely it tells of trouble, and how surely of a remedy."""

import re
from enum import IntEnum

from cairn.indexer.mining.rules.matching import has_cjk
from cairn.indexer.mining.rules.outline import Unit
from cairn.indexer.mining.rules.remedy_cues import CURE, CURED, ORDER, STEP, UNCURED
from cairn.indexer.mining.rules.trouble_cues import HARMLESS, MISHAP, SUPPOSED, TROUBLE

# An error's name, or the way a program reports one. Source code that raises or catches errors does not match.
_ERROR_NAME = re.compile(
    r"[a-z](?:Error|Exception|Warning)\b|\bE(?:NO[A-Z]{2,}|ACCES|PERM|CONN[A-Z]+|ADDR[A-Z]+|PIPE)\b"
)
_REPORT = re.compile(
    r"(?:Error|Exception|ERROR|FATAL|error|fatal|panic|Warning|WARNING)"
    r"(?:\[\w+\]| [A-Z]{0,4}\d+[^:\n]{0,30})?[:!\]] +[^\s{]"
    r"|Traceback \(most|ERR!|Segmentation fault|ommand not found|ermission denied|No such file|onnection refused"
    r"|Exception in |ERROR +\w|^E: |^(?:\S{1,80}: ){0,4}(?:Failed to|Unable to|Could not|Cannot|failed to|cannot) ",
    re.MULTILINE,
)
# Part of every match of those two, and many times quicker to rule out.
_MAY_REPORT = re.compile(
    r"E(?:rror|xception|RR|NO|ACCES|PERM|CONN|ADDR|PIPE|: )|W(?:arning|ARN)|F(?:ATAL|ailed to)|Traceback|Segmentation"
    r"|Unable to|C(?:ould not|annot)|No such|error|f(?:atal|ailed to|ound|used)|panic|denied|cannot"
)
_SOURCE_CODE = re.compile(
    r"""\b(?:raise|throw|except|catch|print\w*|echo|log\w*|return|class|def)\b|["']\s*\w*$|[{(]"""
)
_SCANNED_CHARS = 4000


class Sign(IntEnum):
    NONE = 0
    FAINT = 1
    CLEAR = 2
    PROVEN = 3  # a remedy that is said to have worked


def shows_error(text: str) -> bool:
    """Whether it holds an error message as a program prints one."""
    if len(text) > 2 * _SCANNED_CHARS:
        text = f"{text[:_SCANNED_CHARS]}\n{text[-_SCANNED_CHARS:]}"
    return _MAY_REPORT.search(text) is not None and any(
        not _SOURCE_CODE.search(text[max(0, report.start() - 80) : report.start()].rpartition("\n")[2])
        for report in _REPORT.finditer(text)
    )


def may_show_error(text: str) -> bool:
    return _MAY_REPORT.search(text) is not None and bool(_ERROR_NAME.search(text) or _REPORT.search(text))


def trouble_in(unit: Unit) -> Sign:
    if unit.kind == "code":
        return Sign.FAINT if shows_error(unit.text) else Sign.NONE
    if TROUBLE.within(unit.words):
        words = HARMLESS.removed_from(unit.words)
        # "It failed if the list was empty" did happen. In Japanese and Korean the condition comes last.
        mishap = MISHAP.find(words)
        if mishap and not SUPPOSED.within(words if has_cjk(words) else words[: mishap[1]]):
            return Sign.CLEAR
        if TROUBLE.within(words):
            return Sign.FAINT
    return Sign.FAINT if unit.words and may_show_error(unit.text) else Sign.NONE


def is_order(unit: Unit) -> bool:
    return unit.kind == "sentence" and ORDER.opens(unit.words)


def remedy_in(unit: Unit) -> Sign:
    if not (CURE.within(unit.words) or STEP.within(unit.words) or is_order(unit)):
        return Sign.NONE
    if unit.words.rstrip().endswith(("?", "？")):
        return Sign.NONE
    words = HARMLESS.removed_from(UNCURED.removed_from(unit.words))
    if CURE.within(words):
        return Sign.PROVEN if CURED.within(words) else Sign.CLEAR
    return Sign.FAINT if (STEP.within(words) or is_order(unit)) and not UNCURED.within(unit.words) else Sign.NONE
