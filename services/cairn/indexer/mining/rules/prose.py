"""Find problems and their fixes in a note."""

import re
from itertools import chain, islice

from cairn.indexer.mining.rules import sections, stories
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.matching import Cues, fold
from cairn.indexer.mining.rules.outline import is_placeholder
from cairn.indexer.mining.rules.reading import Reading
from cairn.indexer.mining.rules.remedy_cues import CURE
from cairn.indexer.mining.rules.section_cues import CHANGES, SECTION_STEMS
from cairn.indexer.mining.rules.signs import Sign, may_show_error
from cairn.indexer.mining.rules.trouble_cues import MISHAP, OPEN, SUPPOSED, TROUBLE

LESSONS_MAX = 20
# A note of more sentences than this is not about the one problem or fix that it mentions.
_MEMO_UNITS = 12
_OPENING_CHARS = 800
_RELEASES_CHARS = 8000
_RELEASE = re.compile(r"# \[?v?\d+\.\d+\.\d+\]?(?: [-(/].{0,30}\b20\d\d\b.{0,12})?\r?\n")
# Of an issue template that nobody has filled in.
_PROMPT = re.compile(r"a clear and concise|please describe", re.IGNORECASE)
_ANY_CUE = TROUBLE | CURE
_SURE_CUE = MISHAP | SECTION_STEMS | Cues(en="(error|exception):")


def _only_fix(note: Reading) -> Finding | None:
    for index, unit in enumerate(note.units):
        if unit.role == "solution" and len(note.units) <= _MEMO_UNITS:
            span = sections.body_of(note, index)
        elif (index == 0 or len(note.units) <= _MEMO_UNITS) and note.remedy(index) >= Sign.CLEAR:
            span = range(index, min(len(note.units), index + _MEMO_UNITS))
        else:
            continue
        if not is_placeholder(note.units[span.start : span.stop]) and not note.says(OPEN, span):
            return note.lesson(span, span)._replace(problem="")
    return None


def _only_problem(note: Reading) -> Finding | None:
    whole = range(len(note.units))
    heads = (index for index in whole if note.units[index].role in ("problem", "symptom"))
    stated = next(filter(None, (sections.body_of(note, index) for index in heads)), range(0))
    is_named = bool(stated) and (note.units[stated.start - 1].role == "symptom" or any(note.trouble))
    is_brief = len(whole) <= 3 and not note.says(SUPPOSED, whole)
    is_told = Sign.CLEAR in note.trouble[:_MEMO_UNITS] or (is_brief and any(note.trouble))
    if not (is_named or is_told or (note.is_about_trouble and any(note.trouble[1:]))):
        return None
    span = whole[: stated.stop or 4 * _MEMO_UNITS]
    return note.lesson(span, (), sorted({*note.symptoms(span), *stated}))


def _may_tell(title: str, text: str) -> bool:
    """Vague trouble counts only at the start of a note, or with a message or a remedy."""
    words = fold(f"{title}\n{text}")
    if _SURE_CUE.within(words) or _ANY_CUE.within(words[: len(title) + _OPENING_CHARS]):
        return True
    return may_show_error(text) or (CURE.within(words) and TROUBLE.within(words))


def _is_changelog(title: str, text: str) -> bool:
    return CHANGES.is_all_of(fold(title.strip())) or len(_RELEASE.findall(text[:_RELEASES_CHARS])) > 1


def fixes_in(title: str, text: str) -> list[Finding]:
    """The lessons of a note, or else one finding with the only side that it tells of."""
    if not _may_tell(title, text) or _is_changelog(title, text):
        return []
    note = Reading(title, text)
    laid_out = chain(sections.labelled(note), sections.catalogued(note), sections.tabulated(note))
    found = list(islice(laid_out, LESSONS_MAX)) or list(islice(stories.told(note), LESSONS_MAX))
    whole = (lesson for lesson in dict.fromkeys(found) if lesson.problem and lesson.solution)
    if lessons := [lesson for lesson in whole if not _PROMPT.search(lesson.problem)]:
        return lessons
    half = _only_fix(note) or _only_problem(note)
    return [half] if half and (half.problem or half.solution) else []
