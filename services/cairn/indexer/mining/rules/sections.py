"""Find lessons that a note lays out: under headings or labels, in a table, or as entries of a troubleshooting page."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.outline import LABEL_LEVEL, PLACEHOLDER, clipped, is_placeholder, role_of, section_end
from cairn.indexer.mining.rules.reading import Reading
from cairn.indexer.mining.rules.remedy_cues import UNCURED
from cairn.indexer.mining.rules.section_cues import CATALOGUE, NO_MALFUNCTION, ROLES
from cairn.indexer.mining.rules.signs import Sign
from cairn.indexer.mining.rules.trouble_cues import OPEN

# How far above a remedy its problem is looked for, and how much of a section is read, in sentences.
_REACH = 80
_QUOTED_WHOLE = 6
# A label's section has no marked end.
_LABEL_UNITS = 12
_PROBLEMS = ("problem", "symptom")
_NO_REMEDY = OPEN | UNCURED


def body_of(note: Reading, head: int) -> range:
    """What a section holds, if that is more than a template's prompt."""
    body = range(head + 1, head + section_end(note.units[head : head + _REACH], 0))
    if note.units[head].level == LABEL_LEVEL:
        body = body[:_LABEL_UNITS]
    return range(0) if is_placeholder(note.units[body.start : body.stop]) else body


def _entry_start(note: Reading, floor: int, head: int) -> int:
    """Where the entry that this remedy belongs to begins: at its problem's name, or else the heading above it."""
    start, level = None, note.units[head].level
    for index in range(head - 1, floor - 1, -1):
        unit = note.units[index]
        if unit.role == "solution" and start is not None:
            break
        if unit.role in _PROBLEMS:
            start, level = index, min(level, unit.level)
        elif unit.kind == "heading" and not unit.role and unit.level < level:
            return index if start is None or note.trouble[index] else start
    return floor if start is None else start


def _is_malfunction(note: Reading, before: range) -> bool:
    roles = {note.units[index].role for index in before}
    trouble = max((note.trouble[index] for index in before), default=Sign.NONE)
    if trouble is Sign.CLEAR or "symptom" in roles or note.is_about_trouble:
        return True
    if note.says(NO_MALFUNCTION, [0, *before]):
        return False
    return bool(trouble or roles & {"problem", "cause"} or note.says(CATALOGUE, [0, max(0, before.start - 1)]))


def _under(note: Reading, span: range, roles: tuple[str, ...]) -> list[int]:
    bodies = (body_of(note, index) for index in span if note.units[index].role in roles)
    return sorted({index for body in bodies for index in body if index in span})


def _laid_out(note: Reading, before: range, remedy: range) -> Finding:
    stated, cause = _under(note, before, _PROBLEMS), _under(note, before, ("cause",))
    if not stated and not cause and any(note.units[index].role in _PROBLEMS for index in before):
        return Finding()
    told: Sequence[int] = stated or (range(before.start, cause[0] - 1) if cause else before)
    if len(told) > _QUOTED_WHOLE:
        told = [*stated[:3], *note.symptoms(range(told[0], told[-1] + 1))]
    elif not stated:
        told = [index for index in told if note.trouble[index] or not note.units[index].level]
    heads = [index for index in (0, before.start) if note.units[index].kind == "heading" and note.trouble[index]]
    found = note.lesson(before, remedy, sorted({*heads[-1:], *told}))
    return found._replace(cause=note.quote(cause) or found.cause)


def labelled(note: Reading) -> Iterator[Finding]:
    """One for each section that is named as a remedy and follows trouble."""
    floor = 0
    for head, unit in enumerate(note.units):
        if unit.role != "solution" or head < floor or not (remedy := body_of(note, head)):
            continue
        before = range(_entry_start(note, max(floor, head - _REACH), head), head)
        if not before or not _is_malfunction(note, before) or _is_denied(note, remedy):
            continue
        if (found := _laid_out(note, before, remedy)).problem:
            yield found
        # The next problem may begin in what a label seems to hold.
        floor = remedy.stop if unit.kind == "heading" else _paragraph_end(note, remedy)


def _paragraph_end(note: Reading, body: range) -> int:
    return next((index for index in body[1:] if note.units[index].opens and note.trouble[index]), body.stop)


def _is_denied(note: Reading, remedy: range) -> bool:
    """Whether the section only asks for a remedy, or says that there is none."""
    is_asked = note.units[remedy.start].text.endswith(("?", "？"))
    return len(remedy) <= 2 and (is_asked or note.says(_NO_REMEDY, remedy[:1])) and not any(map(note.remedy, remedy))


def catalogued(note: Reading) -> Iterator[Finding]:
    """One for each heading that names trouble below a heading such as "Troubleshooting"."""
    level = 0
    for head, unit in enumerate(note.units):
        if unit.kind != "heading" or unit.role:
            continue
        if not level or unit.level <= level:
            level = unit.level if CATALOGUE.within(unit.words) else 0
            continue
        body = body_of(note, head)
        if any(note.units[index].level for index in body) or not any(note.trouble[head : body.stop]):
            continue
        start = next((index for index in body if note.remedy(index)), None)
        if start is None:
            start = next((index for index in body if not note.trouble[index]), None)
        if start is not None and not note.says(OPEN, body):
            yield note.lesson(range(head, start), range(start, body.stop), range(head, start))


def tabulated(note: Reading) -> Iterator[Finding]:
    """One for each row of a table with columns for a problem and its remedy."""
    for is_row, units in groupby(note.units, lambda unit: unit.kind == "row"):
        rows = (re.split(r"(?<!\\)\|", unit.text.strip("|")) for unit in units if is_row)
        roles = [role_of(name.strip(), ROLES) for name in next(rows, [])]
        for row in rows if "solution" in roles else ():
            cells = {role: clipped(cell.strip()) for role, cell in zip(roles, row, strict=False)}
            problem, solution = cells.get("symptom") or cells.get("problem", ""), cells.get("solution", "")
            if not (PLACEHOLDER.match(problem) or PLACEHOLDER.match(solution)):
                yield Finding(problem, cells.get("cause", ""), solution)
