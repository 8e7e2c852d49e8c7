"""Find lessons that a note tells in prose: trouble, and soon after it a remedy.

A how-to may mention an error in passing, and most notes say that something was done. So the evidence is added up:
how clear the trouble is, whether its message is shown, whether the note is about it, and how clear the remedy is.
"""

import re
from collections.abc import Iterator

from cairn.indexer.mining.rules import cues
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.matching import has_cjk
from cairn.indexer.mining.rules.outline import Unit, clipped, excerpt, sentence
from cairn.indexer.mining.rules.reading import Reading, reason_in
from cairn.indexer.mining.rules.signs import Sign, may_show_error, remedy_in, trouble_in

_ENOUGH = 4
# How many sentences may lie between trouble and its remedy: the vaguer either is, the fewer.
_FAR, _NEAR, _NEXT = 40, 12, 4
_OPENING_UNITS = 6
_MEMO_UNITS = 4
_REMEDY_UNITS = 16
_CLAUSE_END = re.compile(
    r"[,;:] +| +(?:[-–—]+|->|=>|→) +|(?<!doing) (?=(?:so|but|until|and) )|[、，；]|(?<=[서데만로]) "
)
_CLAUSES_MAX = 12
# Of a log with more mentions of trouble than twice this, the middle is passed over.
_TROUBLES_MAX = 200


def _shows_message(note: Reading, index: int) -> bool:
    if note.units[index].kind == "code":
        return False
    shown = [at for at in (index + 1, index + 2, index - 1) if at >= 0 and note.is_shown(at)]
    if may_show_error(note.units[index].text) or any(note.trouble[at] for at in shown):
        return True
    is_told = note.trouble[index] is Sign.CLEAR or (
        note.units[index].text.endswith(":")
        and note.says(cues.SHOWS, [index])
        and not note.says(cues.SUPPOSED, [index])
    )
    return index + 1 in shown and is_told and note.says(cues.MESSAGE, [index])


def _evidence(note: Reading, index: int) -> int:
    """That the trouble told here is real. Three is enough with any step taken after it."""
    sign, is_shown = note.trouble[index], _shows_message(note, index)
    if sign is Sign.FAINT and not is_shown and note.says(cues.SUPPOSED, [index]):
        return sign + (note.is_about_trouble or len(note.units) <= 2)
    is_prominent = index <= _OPENING_UNITS and (sign is Sign.CLEAR or is_shown or len(note.units) <= _FAR)
    is_memo = len(note.units) <= _MEMO_UNITS and note.units[index].kind == "sentence"
    following = range(index + 1, min(len(note.units), index + 3 + is_shown))
    is_answered = (sign is Sign.CLEAR or is_shown) and any(map(note.remedy, following))
    return sign + is_shown + note.is_about_trouble + (is_prominent or is_answered) + is_memo


def _in_one_sentence(unit: Unit) -> tuple[Finding, Sign] | None:
    """As in "it failed with X, so I did Y" and "if you see X, run Y"."""
    text = unit.text[:2000]
    cuts = [cut for cut in _CLAUSE_END.finditer(text) if not text.count("`", 0, cut.start()) % 2][:_CLAUSES_MAX]
    for cut, stop in zip(cuts, [*(cut.start() for cut in cuts[1:]), None], strict=False):
        first, rest = sentence(text[: cut.start()]), sentence(text[cut.end() :])
        if remedy_in(sentence(text[cut.end() : stop])) and trouble_in(first) and len(rest.text) > 6:
            if rest.words.startswith(" but ") and remedy_in(rest) < Sign.CLEAR:
                continue
            problem = excerpt([first])
            cause = reason_in(problem) if cues.BECAUSE.within(first.words) else ""
            return Finding(problem, cause, excerpt([rest])), remedy_in(rest)
    return None


def _only_announces(note: Reading, at: int) -> bool:
    """As in "I found a fix for this error:", where the error is yet to be shown."""
    if note.remedy(at) is Sign.FAINT or at > _OPENING_UNITS:
        return False
    if any(note.is_shown(before) and note.trouble[before] for before in range(at)):
        return False
    ahead = range(at + 1, min(len(note.units), at + _FAR))
    if any(note.trouble[later] and _shows_message(note, later) for later in ahead[:_NEAR]):
        return True
    is_bare = "`" not in note.units[at].text and not any(map(note.is_shown, range(at - 1, at + 3)))
    return is_bare and any(note.remedy(later) is Sign.PROVEN for later in ahead)


def _has_code(note: Reading, span: range) -> bool:
    return any(unit.kind == "code" or "`" in unit.text for unit in note.units[span.start : span.stop])


def _candidates(note: Reading, index: int, evidence: int) -> Iterator[int]:
    """The remedies within reach that are clear enough for this evidence."""
    is_sure = evidence + Sign.FAINT >= _ENOUGH
    reach = _FAR if is_sure else _NEAR if note.trouble[index] is Sign.CLEAR else _NEXT
    headings = 0
    for at in range(index + 1, min(len(note.units), index + 1 + reach)):
        headings += note.units[at].kind == "heading" and not note.is_about_trouble
        if headings > 3 * is_sure or (headings and _is_new(note, at)):
            return
        remedy = note.remedy(at)
        if remedy is Sign.FAINT and (headings or (at - index > _NEAR and not note.is_about_trouble)):
            continue
        if remedy and evidence + remedy >= _ENOUGH and not _only_announces(note, at):
            yield at


def _code_after(note: Reading, index: int, evidence: int) -> int | None:
    """After plain trouble, a sentence that brings in code is a remedy even without the words for one."""
    if evidence < _ENOUGH - 1 or note.trouble[index] is not Sign.CLEAR:
        return None
    for at in range(index + 1, min(len(note.units) - 1, index + _OPENING_UNITS)):
        unit, is_code = note.units[at], note.units[at + 1].kind == "code"
        if unit.level:
            break
        if unit.kind == "sentence" and is_code and not (note.trouble[at] or note.trouble[at + 1]):
            return None if note.says(cues.EVIDENCE, [at]) else at
    return None


def _remedy_for(note: Reading, index: int, evidence: int) -> int | None:
    """The first clear remedy, or else the first step taken, by preference one that comes with code."""
    candidates = list(_candidates(note, index, evidence))
    cures = [at for at in candidates if note.remedy(at) >= Sign.CLEAR]
    # A note about one problem tells of what failed before it tells of what worked.
    if note.is_about_trouble and cures and not any(map(note.is_shown, (cures[0] + 1, cures[0] + 2))):
        cures = [at for at in cures if note.remedy(at) is Sign.PROVEN] or cures
    cure = next(iter(cures), None)
    steps = [at for at in candidates if cure is None or at < cure]
    coded = [at for at in steps if _has_code(note, range(at, at + 2))]
    if cure is None:
        ahead = range(index, min(len(note.units), index + _FAR))
        if note.says(cues.OPEN, ahead):
            return None
        return next(iter(coded or steps), None) or _code_after(note, index, evidence)
    # "So that worked" says nothing of what was done.
    is_verdict = note.says(cues.THAT_DID_IT, [cure]) and not note.is_shown(cure + 1) and not note.is_shown(cure - 1)
    return next((at for at in coded if is_verdict and cure - at <= _NEAR), cure)


def _is_concrete(note: Reading, index: int, at: int, remedy: range) -> bool:
    """A study note also speaks of failures and their remedies, but it shows and recounts neither."""
    if len(note.units) <= _MEMO_UNITS or note.remedy(at) is Sign.PROVEN or _shows_message(note, index):
        return True
    signs = (note.trouble[index] is Sign.CLEAR, note.remedy(at) is Sign.CLEAR, note.is_about_trouble)
    # The vague cues of Japanese, Korean and Chinese are bare nouns, which any textbook has.
    is_vague = (
        note.trouble[index] is Sign.FAINT and has_cjk(note.units[index].text) and len(note.units) > _OPENING_UNITS
    )
    return sum(signs) + _has_code(note, remedy) >= 2 + is_vague


def _is_no_step(note: Reading, index: int) -> bool:
    explains = note.trouble[index] or note.says(cues.BECAUSE, [index])
    return bool(note.units[index].level or (explains and not note.remedy(index)))


def _remedy_span(note: Reading, floor: int, at: int) -> range:
    """From the remedy's paragraph, or the steps that it looks back on, to the next heading or the next error shown."""
    start, is_short = at, len(note.units[at].text) < 25 and not note.units[at].level
    if note.says(cues.THAT_DID_IT, [at]) or (is_short and not note.is_shown(at + 1)):
        start = max(min(floor, at), at - 3)
    while start > max(floor, at - 2) and not note.units[start].opens:
        start -= 1
    while start < at and _is_no_step(note, start):
        start += 1
    ahead = range(at + 1, min(len(note.units), at + _REMEDY_UNITS))
    # One that only points ahead goes on into the next section.
    is_bare = not _has_code(note, range(start, at + 1))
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
    return (note.trouble[index] is Sign.CLEAR and is_fresh) or (
        _shows_message(note, index) and note.is_shown(index + 1)
    )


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
    evidence, unit = _evidence(note, index), note.units[index]
    at = _remedy_for(note, index, evidence)
    if unit.kind == "sentence" and (at is None or note.remedy(at) < Sign.CLEAR):
        is_plain = _shows_message(note, index) or (note.trouble[index] is Sign.CLEAR and at is not None)
        if is_plain and note.says(cues.LACKING, [index]):
            return _for_want_of(note, floor, index)
        within = _in_one_sentence(unit) if evidence > Sign.FAINT or note.remedy(index) else None
        is_told = within and evidence + within[1] >= _ENOUGH and not note.says(cues.OPEN, [index])
        if within and is_told and _is_concrete(note, index, index, range(index, index + 2)):
            return _with_shown(note, index + 1, within[0])
    if at is None:
        return None
    remedy = _remedy_span(note, index + 1 + note.is_shown(index + 1), at)
    if not _is_concrete(note, index, at, remedy):
        return None
    # The sentence that tells of the trouble may name the remedy too.
    quoted = [index, *remedy] if note.remedy(index) >= Sign.CLEAR and "`" in unit.text else remedy
    return note.lesson(range(_section_start(note, floor, index), remedy.start), quoted), remedy.stop


def told(note: Reading) -> Iterator[Finding]:
    floor = 0
    troubled = [index for index, sign in enumerate(note.trouble) if sign]
    for index in troubled[:_TROUBLES_MAX] + troubled[_TROUBLES_MAX:][-_TROUBLES_MAX:]:
        if index < floor or (floor and not _is_new(note, index)):
            continue
        # The title only names what the text goes on to tell.
        if index == 0 and note.units[0].kind == "heading" and any(note.trouble[1:_NEAR]):
            continue
        if found := _told_from(note, floor, index):
            lesson, floor = found
            yield lesson
