"""Find the defect that a commit, or a pull request, says it repairs."""

import re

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
from cairn.indexer.mining.rules.section_cues import ROLES
from cairn.indexer.mining.rules.signs import shows_error
from cairn.indexer.mining.rules.trouble_cues import BECAUSE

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
_OTHER_TYPES = {"feat", "feature", "refactor", "perf", "chore", "test", "tests"}
_ALSO_REPAIRS = re.compile(r"(?:\band|\bto|,) fix(?! a few| some)|add\w* (?:a )?work-?around")
_NO_CODE = re.compile(r"^ (?:add\w* )?(?:\w+ ){0,3}tests?\b|\bchangelog|^ v?\d+\.\d|^ (?:bump|clarify|document)")
_NO_REPAIR = re.compile(
    r" (?:(?:an?|is|with|use|the) fixed|fixed[ -](?:width|size|length|point)"
    r"|error (?:mess|hand)\w+)"
)
_CONDITION = re.compile(r" (?:when|if|before|after|since|because|unless) ")
_HANGUL = re.compile("[가-힣]")
_ANY_CUE = REPAIRS | DEFECT | SYMPTOM | AMENDS | RIGHTS | GUARDS | AMISS | FORMERLY
_MISBEHAVED = RIGHTS | SYMPTOM
_HINTS = AMISS | HINT

# Those of a logistic regression (L2) on 1,974 of the commits of bench/labels/tuning.toml, rounded to halves.
_ENOUGH = 2.5
_WEIGHTS = {
    "says fix": 4.0,
    "body explains a defect": 3.5,
    "states a defect": 2.5,
    "fixes an issue": 1.5,
    "body tells what used to happen": 1.5,
    "guards": 1.0,
    "hints at a defect": 0.5,
    "builds": -1.0,
    "builds no behaviour": -2.0,
    "has another type": -3.0,
    "is cosmetic": -4.5,
}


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


def _signs(kind: str, words: str, body: list[Unit], closes: bool) -> dict[str, bool]:
    """Of its type, the words of its subject, its body, and whether it says that it fixes an issue."""
    builds, is_grave = BUILDS.opens(words), GRAVE.within(words)
    says_fix = kind in _FIX_TYPES or (REPAIRS.within(words) and (not builds or bool(_ALSO_REPAIRS.search(words))))
    is_stated = is_grave or _MISBEHAVED.within(words) or (DEFECT.within(words) and AMENDS.within(words))
    says_which = (says_fix or is_stated) and _says_which(words)
    # A long body tells of many things, and one that brings a feature seldom of a defect.
    body = [unit for unit in body[: 3 if builds else 8] if not unit.text.startswith("* ") or DEFECT.within(unit.words)]
    return {
        "says fix": says_fix and says_which,
        "body explains a defect": _explains_defect(body),
        "states a defect": is_stated and says_which,
        "fixes an issue": closes,
        "body tells what used to happen": any(
            FORMERLY.within(unit.words) and not COSMETIC.within(unit.words) for unit in body
        ),
        "guards": GUARDS.opens(words),
        "hints at a defect": _HINTS.within(words),
        "builds": builds and kind not in _FIX_TYPES,
        "builds no behaviour": builds and bool(_NO_CODE.search(words)),
        "has another type": kind in _OTHER_TYPES,
        "is cosmetic": not is_grave and COSMETIC.within(_CONDITION.split(words, maxsplit=1)[0]),
    }


def _repairs(kind: str, words: str, body: list[Unit], closes: bool) -> bool:
    if kind == "revert" or words.startswith(" revert"):
        return _undoes_defect(words, body)
    return sum(_WEIGHTS[name] for name, holds in _signs(kind, words, body, closes).items() if holds) >= _ENOUGH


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
    reasons = (reason_in(unit.text) for unit in symptoms if BECAUSE.within(unit.words))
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
    references = _REFERENCE.findall(f"{subject}\n{text}")
    closes = any("fix" in reference.lower() for reference in references)
    if references:
        said, text = _REFERENCE.sub("", said), _REFERENCE.sub("", text)
    said = _NUMBER.sub("", said).strip(" ,:-")
    words = _NO_REPAIR.sub(" ", words_of(said))
    if closes and _REFERENCE.match(subject) and not BUILDS.opens(words):
        kind = "fix"
    body = [unit for unit in outline(text, ROLES) if unit.text.strip(" .,")] if text else []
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
