"""Find lessons that a note tells in prose: trouble, and soon after it a remedy."""

import re
from collections.abc import Iterator
from itertools import pairwise

from cairn.indexer.mining.rules.evidence import SHORT_UNITS, is_lesson, says_what_fails, shows_message
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.outline import Unit, clipped, excerpt, sentence
from cairn.indexer.mining.rules.reading import Reading, reason_in
from cairn.indexer.mining.rules.remedy_cues import ANSWERS, LACKING, THAT_DID_IT
from cairn.indexer.mining.rules.signs import Sign, remedy_in, trouble_in
from cairn.indexer.mining.rules.trouble_cues import BECAUSE, EVIDENCE, OPEN

# How many sentences may lie between trouble and its remedy: the vaguer either is, the fewer.
_FAR, _NEAR = 40, 12
_OPENING_UNITS = 6
_REMEDY_UNITS = 16
_CLAUSE_END = re.compile(
    r"[,;:] +| +(?:[-–—]+|->|=>|→) +|(?<!doing) (?=(?:so|but|until|and) )|[、，；]|(?<=[서데만로]) "
)
_CLAUSES_MAX = 12
# Of a log with more mentions of trouble than twice this, the middle is passed over.
_TROUBLES_MAX = 200


def _in_one_sentence(unit: Unit) -> Finding | None:
    """As in "it failed with X, so I did Y" and "if you see X, run Y"."""
    text = unit.text[:2000]
    cuts = [cut for cut in _CLAUSE_END.finditer(text) if not text.count("`", 0, cut.start()) % 2][:_CLAUSES_MAX]
    for cut, stop in zip(cuts, [*(cut.start() for cut in cuts[1:]), None], strict=False):
        first, rest = sentence(text[: cut.start()]), sentence(text[cut.end() :])
        if remedy_in(sentence(text[cut.end() : stop])) and trouble_in(first) and len(rest.text) > 6:
            if rest.words.startswith(" but ") and remedy_in(rest) < Sign.CLEAR:
                continue
            problem = excerpt([first])
            cause = reason_in(problem) if BECAUSE.within(first.words) else ""
            return Finding(problem, cause, excerpt([rest]))
    return None


def _only_announces(note: Reading, at: int) -> bool:
    """As in "I found a fix for this error:", where the error is yet to be shown."""
    if note.remedy(at) is Sign.FAINT or at > _OPENING_UNITS:
        return False
    if any(note.is_shown(before) and note.trouble[before] for before in range(at)):
        return False
    ahead = range(at + 1, min(len(note.units), at + _FAR))
    if any(note.trouble[later] and shows_message(note, later) for later in ahead[:_NEAR]):
        return True
    is_bare = "`" not in note.units[at].text and not any(map(note.is_shown, range(at - 1, at + 3)))
    return is_bare and any(note.remedy(later) is Sign.PROVEN for later in ahead)


def _candidates(note: Reading, index: int) -> Iterator[int]:
    """The remedies within reach."""
    is_plain = note.trouble[index] is Sign.CLEAR or note.is_about_trouble or shows_message(note, index)
    headings = 0
    for at in range(index + 1, min(len(note.units), index + 1 + (_FAR if is_plain else _NEAR))):
        headings += note.units[at].kind == "heading" and not note.is_about_trouble
        if headings > (3 if is_plain else 1) or (headings and _is_new(note, at)):
            return
        remedy = note.remedy(at)
        if remedy is Sign.FAINT and (headings or (at - index > _NEAR and not note.is_about_trouble)):
            continue
        if remedy and not _only_announces(note, at):
            yield at


def _code_after(note: Reading, index: int) -> int | None:
    """Code that soon follows trouble may be its remedy even without the words for one."""
    for at in range(index + 1, min(len(note.units), index + _OPENING_UNITS)):
        unit = note.units[at]
        if unit.level and not note.is_about_trouble:
            break
        if note.trouble[at] or not (unit.kind == "code" or "`" in unit.text or note.is_shown(at + 1)):
            continue
        if note.is_about_trouble and index < 3 and not any(note.trouble[at : at + 2]):
            return at
        if unit.kind == "sentence" and note.is_shown(at + 1) and not note.trouble[at + 1]:
            return None if note.says(EVIDENCE, [at]) else at
    return None


def _remedy_for(note: Reading, index: int) -> int | None:
    """The first clear remedy, or else the first step taken, by preference one that comes with code."""
    candidates = list(_candidates(note, index))
    cures = [at for at in candidates if note.remedy(at) >= Sign.CLEAR]
    # A note about one problem tells of what failed before it tells of what worked.
    if note.is_about_trouble and cures and not any(map(note.is_shown, (cures[0] + 1, cures[0] + 2))):
        cures = [at for at in cures if note.remedy(at) is Sign.PROVEN] or cures
    cure = next(iter(cures), None)
    steps = [at for at in candidates if cure is None or at < cure]
    coded = [at for at in steps if note.has_code(range(at, at + 2))]
    if cure is None:
        ahead = range(index, min(len(note.units), index + _FAR))
        if note.says(OPEN, ahead):
            return None
        return next(iter(coded or steps), None) or _code_after(note, index)
    # "So that worked" says nothing of what was done.
    is_verdict = note.says(THAT_DID_IT, [cure]) and not note.is_shown(cure + 1) and not note.is_shown(cure - 1)
    return next((at for at in coded if is_verdict and cure - at <= _NEAR), cure)


def _is_no_step(note: Reading, index: int) -> bool:
    explains = note.trouble[index] or note.says(BECAUSE, [index])
    return bool(note.units[index].level or (explains and not note.remedy(index)))


def _remedy_span(note: Reading, floor: int, at: int) -> range:
    """From the remedy's paragraph, or the steps that it looks back on, to the next heading or the next error shown."""
    start, is_short = at, len(note.units[at].text) < 25 and not note.units[at].level
    if note.says(THAT_DID_IT, [at]) or (is_short and not note.is_shown(at + 1)):
        start = max(min(floor, at), at - 3)
    while start > max(floor, at - 2) and not note.units[start].opens:
        start -= 1
    while start < at and _is_no_step(note, start):
        start += 1
    ahead = range(at + 1, min(len(note.units), at + _REMEDY_UNITS))
    # One that only points ahead goes on into the next section.
    is_bare = not note.has_code(range(start, at + 1))
    for end in ahead:
        is_left = note.units[end].level and not (is_bare and end <= at + 2 and note.is_about_trouble)
        if is_left or (_is_new(note, end) and not (is_bare and note.units[at].level)):
            return range(start, end)
        is_bare = is_bare and note.units[end].kind != "code"
    return range(start, max(ahead.stop, at + 1))


def _is_new(note: Reading, index: int) -> bool:
    """Whether it tells of another problem, and does not just speak of the last."""
    if not note.trouble[index] or note.remedy(index) >= Sign.CLEAR:
        return False
    follows_heading = any(unit.level for unit in note.units[max(0, index - 3) : index + 1])
    is_fresh = note.units[index].opens and (follows_heading or note.units[index].text[:1] in "-*+")
    return (note.trouble[index] is Sign.CLEAR and is_fresh) or (shows_message(note, index) and note.is_shown(index + 1))


def _section_start(note: Reading, floor: int, index: int) -> int:
    above = (at for at in range(index, max(floor, index - _NEAR) - 1, -1) if note.units[at].level)
    return next(above, max(floor, index - 2))


def _for_want_of(note: Reading, floor: int, index: int) -> tuple[Finding, int]:
    """As in "without that flag I got this error", where the remedy is told first."""
    stop = index + 1 + note.is_shown(index + 1)
    start = next((at + 1 for at in range(index - 1, max(floor, index - 3) - 1, -1) if note.units[at].level), None)
    remedy = range(max(floor, index - 2) if start is None else start, index + 1)
    return note.lesson(range(index, stop), remedy, range(index, stop)), stop


def _with_shown(note: Reading, index: int, found: Finding) -> tuple[Finding, int]:
    """With the message or the code that may stand here."""
    if not note.is_shown(index):
        return found, index
    if note.trouble[index]:
        return found._replace(problem=clipped(f"{found.problem}\n{note.quote([index], is_output=True)}")), index + 1
    return found._replace(solution=clipped(f"{found.solution}\n{note.quote([index])}")), index + 1


def _told_from(note: Reading, floor: int, index: int) -> tuple[Finding, int] | None:
    """The lesson whose trouble is told here, and where it ends."""
    unit, at = note.units[index], _remedy_for(note, index)
    if unit.kind == "sentence" and (at is None or note.remedy(at) < Sign.CLEAR):
        here = range(index, index + 2)
        is_plain = shows_message(note, index) or (note.trouble[index] is Sign.CLEAR and at is not None)
        if is_plain and note.says(LACKING, [index]) and is_lesson(note, index, index, here):
            return _for_want_of(note, floor, index)
        within = None if note.says(OPEN, [index]) else _in_one_sentence(unit)
        if within and is_lesson(note, index, index, here):
            return _with_shown(note, index + 1, within)
    if at is None:
        return None
    remedy = _remedy_span(note, index + 1 + note.is_shown(index + 1), at)
    if not is_lesson(note, index, at, remedy):
        return None
    # The sentence that tells of the trouble may name the remedy too.
    quoted = [index, *remedy] if note.remedy(index) >= Sign.CLEAR and "`" in unit.text else remedy
    return note.lesson(range(_section_start(note, floor, index), remedy.start), quoted), remedy.stop


def _before_answer(note: Reading) -> list[int]:
    """In a short note, what "the fix" follows is trouble even without the words for it."""
    if len(note.units) > SHORT_UNITS:
        return []
    prose = [index for index, unit in enumerate(note.units) if unit.words]
    return [index for index, at in pairwise(prose) if note.says(ANSWERS, [at])][:1]


def _is_aside(note: Reading, index: int) -> bool:
    """A long note on another subject has many a word of trouble that tells of none."""
    if len(note.units) <= SHORT_UNITS or note.is_about_trouble:
        return False
    return not (note.is_shown(index) or says_what_fails(note, index) or shows_message(note, index))


def told(note: Reading) -> Iterator[Finding]:
    floor = 0
    troubled = [index for index, sign in enumerate(note.trouble) if sign]
    troubled = troubled or _before_answer(note)
    for index in troubled[:_TROUBLES_MAX] + troubled[_TROUBLES_MAX:][-_TROUBLES_MAX:]:
        if index < floor or (floor and not _is_new(note, index)) or _is_aside(note, index):
            continue
        # The title only names what the text goes on to tell.
        if index == 0 and note.units[0].kind == "heading" and any(note.trouble[1:_NEAR]):
            continue
        if found := _told_from(note, floor, index):
            lesson, floor = found
            yield lesson
