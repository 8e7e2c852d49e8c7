"""Find the defect that a commit, or a pull request, says it repairs."""

import re

from cairn.indexer.mining.rules import cues
from cairn.indexer.mining.rules.commit_cues import (
    AMENDS,
    AMISS,
    BUILDS,
    COSMETIC,
    DEFECT,
    DONE,
    FORMERLY,
    GRAVE,
    GUARDS,
    HINT,
    REPAIRS,
    RIGHTS,
    SYMPTOM,
    VAGUE,
)
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.matching import fold, words_of
from cairn.indexer.mining.rules.outline import Unit, clipped, excerpt, outline
from cairn.indexer.mining.rules.reading import reason_in
from cairn.indexer.mining.rules.signs import shows_error

# Past this a message is a pasted log or a list of other commits.
_MESSAGE_CHARS = 8000
_SUBJECT_CHARS = 400

_UNSAID = re.compile(
    r"^(?:[\w-]+-(?:by|id|to|on|session)|cc|link|fixes(?=: \w{7,40} \()): .*"
    r"|^This reverts commit .*(?:\nchanges made.*)?"
    r"|^\(cherry picked from .*|^ *[-*] \[[ x]\] .*",
    re.IGNORECASE | re.MULTILINE,
)
_WRAPPER = re.compile(r"Merge (?:pull request|branch|remote|tag|commit|[0-9a-f]{7,})|Merged in |.{0,60}:$")
_TYPE = re.compile(
    r"\W{0,3}(?::\w+: *)?(?P<type>[a-z]+)(?: ?\((?P<scope>[^)]{0,60})\))?!? ?(?:[:：\]】]) *", re.IGNORECASE
)
_REFERENCE = re.compile(
    r"\(?\b(?:this )?(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?)(?: issue| bug)?:? +"
    r"(?:[\w./-]{0,80}#\d+|gh-\d+|https?://\S+)\)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\(?(?:#|\b[A-Z]{2,10}-)\d+\)?")
_LEADING_VERB = re.compile(
    r"^(?:[\w./-]{1,30}: +)?(?:(?:bug|hot)?fix(?:e[sd]|ing)?(?: for)?:? +|修复了?|解决了?)", re.IGNORECASE
)
_FIX_TYPES = {"fix", "fixed", "fixes", "bugfix", "hotfix", "bug"}
_NEVER_TYPES = {"doc", "docs", "style", "release", "readme", "changelog", "deps", "lint", "typo", "example", "examples"}
_OTHER_TYPES = {"feat", "feature", "refactor", "perf", "chore"}
_ALSO_REPAIRS = re.compile(r"(?:\band|\bto|,) fix(?! a few| some)|add\w* (?:a )?work-?around")
_NO_CODE = re.compile(r"^ (?:add\w* )?(?:\w+ ){0,3}tests?\b|\bchangelog|^ v?\d+\.\d|^ (?:bump|clarify|document)")
_NO_REPAIR = re.compile(
    r" (?:(?:an?|is|with|use|the) fixed|fixed[ -](?:width|size|length|point)"
    r"|error (?:mess|hand)\w+)"
)
_CONDITION = re.compile(r" (?:when|if|before|after|since|because|unless) ")
_HANGUL = re.compile("[가-힣]")
_ANY_CUE = REPAIRS | DEFECT | SYMPTOM | AMENDS | RIGHTS | GUARDS | AMISS | FORMERLY


def _parts(message: str) -> tuple[str, str]:
    """The subject, which may be wrapped over several lines, and the body without its trailers."""
    subject, _, body = message[:_MESSAGE_CHARS].replace("\r\n", "\n").strip().partition("\n")
    if body:
        body = _UNSAID.sub("", body)
        if _WRAPPER.match(subject):
            subject, _, body = body.strip().partition("\n")
        if body[:1].isalnum() and len(subject) > 50 and not subject.endswith("."):
            rest, _, body = body.partition("\n\n")
            subject = f"{subject} {' '.join(rest.split())}"
    elif _WRAPPER.match(subject):
        return "", ""
    if len(subject) > _SUBJECT_CHARS and (stop := subject.find(". ")) > 0:
        subject, body = subject[: stop + 1], f"{subject[stop + 2 :]}\n\n{body}"
    return subject.strip(), body.strip()


def _says_which(words: str) -> bool:
    return bool(re.search(r"[^\W\d_]{2}|§", VAGUE.removed_from(words)))


def _explains_defect(body: list[Unit]) -> bool:
    for unit in body:
        words = unit.words.removeprefix(" this").removeprefix(" also").removeprefix(" should")
        repairs = REPAIRS.opens(words) and _says_which(words)
        if (repairs or GRAVE.within(words) or SYMPTOM.within(words)) and not COSMETIC.within(words):
            return True
    return any(unit.kind == "code" and shows_error(unit.text) for unit in body)


def _undoes_defect(words: str, body: list[Unit]) -> bool:
    """Of a revert, whose quoted subject says nothing of why."""
    reasons = [words.rpartition('"')[2], *(unit.words for unit in body)]
    return _explains_defect(body) or any(map(DEFECT.within, reasons))


def _is_implied(words: str, body: list[Unit], closes: bool) -> bool:
    """No one of these signs says that it repairs something, but two together do."""
    told = [unit.words for unit in body if not COSMETIC.within(unit.words)]
    guards, is_amiss = GUARDS.opens(words), DEFECT.within(words) or AMISS.within(words)
    is_conditional = guards and _CONDITION.search(words) is not None
    is_recounted = any(FORMERLY.within(each) and (guards or HINT.within(each)) for each in told)
    return (
        closes + guards + is_amiss + is_recounted + (is_conditional and bool(told)) + any(map(DEFECT.within, told)) >= 2
    )


def _repairs(kind: str, words: str, body: list[Unit], closes: bool) -> bool:
    """By its type, the words of its subject, its body, and whether it says that it fixes an issue."""
    if kind == "revert" or words.startswith(" revert"):
        return _undoes_defect(words, body)
    if COSMETIC.within(words) and not (GRAVE.within(words) and (REPAIRS.within(words) or AMENDS.opens(words))):
        return False
    names_defect, builds = DEFECT.within(words), BUILDS.opens(words)
    if kind in _FIX_TYPES or (REPAIRS.within(words) and (not builds or _ALSO_REPAIRS.search(words))):
        is_plain = kind not in _OTHER_TYPES or names_defect or HINT.within(words)
        return (is_plain and _says_which(words)) or _explains_defect(body)
    if kind in _OTHER_TYPES or (builds and _NO_CODE.search(words)):
        return False
    if (names_defect and AMENDS.within(words)) or (not builds and (GRAVE.within(words) or RIGHTS.within(words))):
        return _says_which(words)
    if SYMPTOM.within(words):
        return True
    # A long body tells of many things, and one that brings a feature seldom of a defect.
    body = [unit for unit in body[: 3 if builds else 8] if not unit.text.startswith("* ") or DEFECT.within(unit.words)]
    return _explains_defect(body) or (not builds and _is_implied(words, body, closes))


def _sorted_out(body: list[Unit]) -> tuple[list[Unit], list[Unit], list[Unit]]:
    """The body's symptoms, explanations and changes. What comes before the first change explains it."""
    parts: dict[str, list[Unit]] = {"problem": [], "cause": [], "solution": []}
    part, named = "cause", ""
    for unit in body:
        if unit.level:
            named = {"symptom": "problem", "afterword": ""}.get(unit.role, unit.role)
            continue
        if named:
            part = named
        elif unit.kind == "code":
            part = "problem" if shows_error(unit.text) else part
        elif DONE.opens(unit.words) and not SYMPTOM.within(unit.words):
            part = "solution"
        elif SYMPTOM.within(unit.words) or DEFECT.within(unit.words) or HINT.within(unit.words):
            part = "problem"
        else:
            part = "solution" if parts["solution"] else "cause"
        parts[part].append(unit)
    return parts["problem"], parts["cause"], parts["solution"]


def _finding(subject: str, said: str, body: list[Unit], is_named: bool) -> Finding:
    symptoms, explanations, changes = _sorted_out(body)
    reasons = (reason_in(unit.text) for unit in symptoms if cues.BECAUSE.within(unit.words))
    named = [_LEADING_VERB.sub("", said)] if is_named or not symptoms else []
    return Finding(
        clipped("\n".join([*named, excerpt(symptoms, is_output=True)]).strip()),
        excerpt(explanations) or clipped(next(reasons, "")),
        clipped(f"{subject}\n{excerpt(changes)}".strip()),
    )


def fix_in(message: str) -> Finding | None:
    """The lesson of a message that says it repairs a defect in behaviour, and says something of which."""
    if not _ANY_CUE.within(fold(message[:_MESSAGE_CHARS])):
        return None
    subject, text = _parts(message)
    typed = _TYPE.match(subject)
    kind, scope = (typed["type"].lower(), typed["scope"] or "") if typed else ("", "")
    if not subject or kind in _NEVER_TYPES or scope.lower() in _NEVER_TYPES:
        return None
    said = subject[typed.end() :] if typed else subject
    closes = any("fix" in found[0].lower() for found in _REFERENCE.finditer(f"{subject}\n{text}"))
    said = _NUMBER.sub("", _REFERENCE.sub("", said)).strip(" ,:-")
    words = _NO_REPAIR.sub(" ", words_of(said))
    if closes and _REFERENCE.match(subject) and not BUILDS.opens(words):
        kind = "fix"
    body = [unit for unit in outline(_REFERENCE.sub("", text), cues.ROLES) if unit.text.strip(" .,")] if text else []
    # In Korean a type of "fix" is as often put on any change.
    if (
        kind in _FIX_TYPES
        and _HANGUL.search(said)
        and not (DEFECT.within(words) or HINT.within(words) or REPAIRS.within(words))
    ):
        kind = ""
    if not _repairs(kind, words, body, closes):
        return None
    is_named = kind in _FIX_TYPES or REPAIRS.within(words) or DEFECT.within(words) or SYMPTOM.within(words)
    return _finding(subject, said, body, is_named and _says_which(words))
