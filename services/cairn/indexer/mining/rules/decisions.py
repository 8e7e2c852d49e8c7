"""Find what was chosen, why, and over what: in a decision record, or in a sentence that says so."""

import re
from collections.abc import Iterator
from itertools import islice

from rapidfuzz import fuzz

from cairn.indexer.mining.rules.decision_cues import ADVANTAGE, CHOICE, REASON, REJECTIONS, ROLES, STEMS, UNDECIDED
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.matching import fold, has_cjk
from cairn.indexer.mining.rules.outline import Unit, clipped, excerpt, is_placeholder, outline, section_end

DECISIONS_MAX = 10
_OPTIONS_MAX = 12
_OPTION_CHARS = 200
_SENTENCE_CHARS = 600
# Of 100: how alike an option's name and the decision's words must be for that option to be the chosen one.
_SAME_OPTION = 80

_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) +")
_OPTION_NUMBER = re.compile(r"^(?:option|alternative|方案|案) ?\w[:：.)] *", re.IGNORECASE)
_DISMISSES = re.compile(r"rejected|ruled out|decided against")
_POINTS_BELOW = re.compile(r"see below|^because\W*$", re.IGNORECASE)


def _rejected_in(sentence: str) -> tuple[str, ...]:
    line = " ".join(sentence[:_SENTENCE_CHARS].split())
    options = (found["option"].strip() for pattern in REJECTIONS for found in pattern.finditer(line))
    return tuple(dict.fromkeys(options))


def _parted(sentence: str) -> tuple[str, str]:
    """The choice and its reason. A reason that does not come last stays in the choice too."""
    unquoted = re.sub(r'"[^"]*"', lambda quoted: "_" * len(quoted[0]), sentence)
    if not (found := REASON.find(fold(unquoted))):
        return sentence, ""
    choice, reason = sentence[: found[0] - 1].rstrip(", \n"), sentence[found[0] - 1 :]
    return (sentence, sentence) if has_cjk(sentence) or len(choice) < 3 else (choice, reason)


def _stated(title: str, units: list[Unit]) -> Iterator[Finding]:
    """A choice counts if a reason or another option is given with it."""
    for index, unit in enumerate(units):
        if unit.kind != "sentence" or len(unit.text) > _SENTENCE_CHARS or not CHOICE.search(unit.words.strip()):
            continue
        if unit.text.rstrip().endswith(("?", "？")) or UNDECIDED.within(_parted(unit.words)[0]):
            continue
        choice, reason = _parted(excerpt([unit]))
        if not CHOICE.search(choice):
            choice = reason = excerpt([unit])
        following = units[index + 1 : index + 2]
        if not reason and following and REASON.opens(following[0].words):
            reason = excerpt(following)
        dismissals = (excerpt([later]) for later in units[index + 1 : index + 3] if _DISMISSES.search(later.words))
        if (rejected := sum(map(_rejected_in, [choice, *dismissals]), ())) or reason:
            yield Finding(title if unit.text[:20] not in title else "", reason, _ITEM.sub("", choice, 1), rejected)


def _section(units: list[Unit], role: str) -> list[Unit]:
    """The first with this role that is filled in. Headings come before labels."""
    heads = [index for index, unit in enumerate(units) if unit.role == role][:_OPTIONS_MAX]
    for head in sorted(heads, key=lambda index: units[index].level):
        body = units[head + 1 : section_end(units, head)]
        if not is_placeholder(body):
            return body
    return []


def _options(section: list[Unit]) -> list[str]:
    """Its subheadings, or else its list items, or else what it says."""
    level = min((unit.level for unit in section if unit.kind == "heading"), default=0)
    named = [unit for unit in section if unit.level == level and (level or _ITEM.match(unit.text))]
    texts = (excerpt([unit._replace(role="")]) for unit in named[:_OPTIONS_MAX] or section[:1])
    return [clipped(_OPTION_NUMBER.sub("", _ITEM.sub("", text, 1).replace("**", "")), _OPTION_CHARS) for text in texts]


def _chosen(options: list[str], choice: str) -> str | None:
    """The option that the decision names, apart from those that it names to reject them."""
    for rejected in _rejected_in(choice):
        choice = choice.replace(rejected, "")
    names = (re.split(r" [-–—] |[:：(（]", option)[0].strip().lower() for option in options)
    choice = choice.lower()
    scores = [
        (max(fuzz.partial_ratio(name, choice), fuzz.token_set_ratio(name, choice)), fuzz.ratio(name, choice))
        for name in names
    ]
    best = max(scores, default=(0, 0))
    return options[scores.index(best)] if best[0] >= _SAME_OPTION else None


def _advantages(units: list[Unit], chosen: str) -> str:
    """Those listed under the chosen option's own heading."""
    heads = (index for index, unit in enumerate(units) if unit.level and fuzz.ratio(unit.text, chosen) >= 90)
    last = max(heads, default=None)
    body = [] if last is None else units[last + 1 : section_end(units, last)]
    return excerpt(unit for unit in body if ADVANTAGE.opens(unit.words))


def _recorded(title: str, units: list[Unit]) -> Finding | None:
    if not (decision := [unit for unit in _section(units, "decision") if not unit.role]):
        return None
    choice, reason = _parted(excerpt(decision[:1]))
    options = _options(_section(units, "options")) or _options(_section(units, "weighing"))
    chosen = _chosen(options, choice)
    solution = excerpt(decision)
    if chosen and reason and reason != choice:
        solution, reason = choice, f"{reason}\n{excerpt(decision[1:])}".strip()
        if _POINTS_BELOW.search(reason):
            reason = _advantages(units, chosen) or reason
    else:
        reason = excerpt(unit for unit in decision if REASON.within(unit.words))
    # Unless the chosen one is known, none of the options can be called rejected.
    others = [option for option in options if chosen and option != chosen]
    alternatives = _options(_section(units, "alternatives"))
    others += [option for option in alternatives if option != _chosen(alternatives, choice)]
    rejected = others or _rejected_in(choice) or _rejected_in(title)
    cause = excerpt(_section(units, "reasons")) or clipped(reason) or excerpt(_section(units, "drivers"))
    return Finding(excerpt(_section(units, "context")) or title, cause, solution, tuple(rejected))


def decisions_in(title: str, text: str, is_record: bool) -> list[Finding]:
    """A record's one decision. Any other note is read as a record if it gives both a decision and its grounds."""
    lower = text.lower()
    if not (is_record or any(stem in lower for stem in STEMS)):
        return []
    units, title = outline(text, ROLES), clipped(title.strip())
    roles = [unit.role for unit in units]
    is_laid_out = roles.count("decision") == 1 and not {"reasons", "options", "alternatives"}.isdisjoint(roles)
    if (is_record or is_laid_out) and (found := _recorded(title, units)):
        return [found]
    return list(dict.fromkeys(islice(_stated(title, units), DECISIONS_MAX)))
