"""Find lessons that a note tells in prose: trouble, and soon after it a remedy."""

import re
from collections.abc import Iterator

from cairn.indexer.mining import cues
from cairn.indexer.mining.finding import Finding
from cairn.indexer.mining.matching import words_of
from cairn.indexer.mining.outline import Unit, clipped
from cairn.indexer.mining.reading import Reading, reason_in
from cairn.indexer.mining.signs import Sign, is_order, may_show_error, remedy_in, trouble_in

# How many sentences may lie between trouble and its remedy: the vaguer either is, the fewer.
_FAR, _NEAR, _NEXT = 40, 10, 4
_REMEDY_UNITS = 10
_CLAUSE_END = re.compile(r"[,;:] +| +(?:[-–—]+|->|=>|→) +| (?=(?:so|but|until|and) )|[、，；]|(?<=[서데만]) ")


def _weight(note: Reading, index: int) -> Sign:
    """Vague trouble is clear when the message is shown, or the title is about it."""
    sign, unit = note.trouble[index], note.units[index]
    if note.units[index].role == "symptom":
        return Sign.CLEAR
    if sign is not Sign.FAINT or unit.kind == "code":
        return sign
    follows = note.is_shown(index + 1) and note.trouble[index + 1]
    if follows or (note.is_about_trouble and index) or (may_show_error(unit.text) and len(note.units) <= _NEXT):
        return Sign.CLEAR
    return sign


def _in_one_sentence(unit: Unit) -> Finding | None:
    """As in "it failed with X, so I did Y" and "if you see X, run Y"."""
    text = unit.text[:2000]
    for cut in _CLAUSE_END.finditer(text):
        if text.count("`", 0, cut.start()) % 2:
            continue
        first, rest = (Unit("sentence", part, words_of(part)) for part in (text[: cut.start()], text[cut.end() :]))
        opening = _CLAUSE_END.split(rest.text, 1)[0]
        if trouble_in(first) and not remedy_in(first) and remedy_in(Unit("sentence", opening, words_of(opening))):
            cause = reason_in(first.text) if cues.BECAUSE.within(first.words) else ""
            return Finding(clipped(first.text), clipped(cause), clipped(rest.text))
    return None


def _remedy_for(note: Reading, index: int, weight: Sign) -> int | None:
    """The first clear remedy within reach, or after clear trouble the first step taken."""
    step, headings = None, 0
    for at in range(index + 1, min(len(note.units), index + 1 + (_FAR if weight is Sign.CLEAR else _NEXT))):
        unit = note.units[at]
        headings += unit.kind == "heading"
        if headings > (3 if weight is Sign.CLEAR else 0) and not note.is_about_trouble:
            break
        if headings and step is not None and note.trouble[at] is Sign.CLEAR and not note.is_about_trouble:
            break
        if note.remedy(at) is Sign.CLEAR and not _only_announces(note, at):
            return at
        is_near = note.is_about_trouble or (at - index <= _NEAR and not headings)
        if step is None and is_near and weight is Sign.CLEAR and note.remedy(at) and unit.kind != "heading":
            step = at
    if step is not None and note.says(cues.OPEN, range(index, min(len(note.units), index + _FAR))):
        return None
    return step


def _only_announces(note: Reading, at: int) -> bool:
    """As in "I found a fix for this error:", where the error is yet to be shown."""
    return at <= _NEXT and any(note.is_shown(later) and note.trouble[later] for later in range(at + 1, at + 3))


def _remedy_span(note: Reading, floor: int, at: int) -> range:
    """From the remedy's paragraph, or from the steps that it looks back on, to the next heading or mishap."""
    start = at
    if cues.THAT_DID_IT.within(note.units[at].words) or len(note.units[at].text) < 25:
        start = max(floor, at - 3)
    while start > max(floor, at - 2) and not note.units[start].opens:
        start -= 1
    while start < at and (note.trouble[start] or note.units[start].level):
        start += 1
    last = min(len(note.units), at + _REMEDY_UNITS)
    ends = (
        end
        for end in range(at + 1, last)
        if note.units[end].level or (note.trouble[end] is Sign.CLEAR and note.units[end].opens and not note.remedy(end))
    )
    return range(start, next(ends, last))


def _section_start(note: Reading, floor: int, index: int) -> int:
    above = (at for at in range(index, max(floor, index - _NEAR) - 1, -1) if note.units[at].level)
    return next(above, max(floor, index - 2))


def _told_from(note: Reading, floor: int, index: int) -> tuple[Finding, int] | None:
    """The lesson whose trouble is told here, and where it ends."""
    weight, unit = _weight(note, index), note.units[index]
    at = _remedy_for(note, index, weight)
    if unit.kind == "sentence" and (at is None or note.remedy(index) > note.remedy(at)):
        found = _in_one_sentence(unit) if note.remedy(index) or "," in unit.text else None
        if found and (weight is Sign.CLEAR or note.remedy(index) is Sign.CLEAR or _is_advice(note, index)):
            rest = [index + 1] if note.is_shown(index + 1) else []
            return found._replace(solution=clipped(f"{found.solution}\n{note.quote(rest)}".strip())), index + 1
    if at is None:
        return None
    remedy = _remedy_span(note, index + 1 + note.is_shown(index + 1), at)
    before = range(_section_start(note, floor, index), remedy.start)
    return note.lesson(before, remedy), remedy.stop


def _is_advice(note: Reading, index: int) -> bool:
    return len(note.units) <= _NEXT or may_show_error(note.units[index].text)


def told(note: Reading) -> Iterator[Finding]:
    floor = 0
    for index, unit in enumerate(note.units):
        if index < floor or not (note.trouble[index] or unit.role == "symptom") or is_order(unit):
            continue
        # A title, or a later mention in passing, is no new problem.
        if (index == 0 and unit.kind == "heading" and any(note.trouble[1:_FAR])) or (
            floor and not _is_new(note, index)
        ):
            continue
        if found := _told_from(note, floor, index):
            lesson, floor = found
            yield lesson


def _is_new(note: Reading, index: int) -> bool:
    return note.trouble[index] is Sign.CLEAR or (note.is_shown(index + 1) and bool(note.trouble[index + 1]))
