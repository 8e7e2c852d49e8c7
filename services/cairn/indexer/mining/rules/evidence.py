"""Weigh whether trouble and a remedy that follows it make a lesson.

A how-to may mention an error in passing, and most notes say that something was done, so no one sign decides.
The weights are those of a logistic regression (L2, a note scoring as its best story) on 842 of the notes of
bench/labels/tuning.toml and the plain cases of the tests, rounded to halves.
"""

from collections.abc import Iterator
from itertools import accumulate

from cairn.indexer.mining.rules.reading import Reading
from cairn.indexer.mining.rules.remedy_cues import ANSWERS, FIXING, UPSHOT
from cairn.indexer.mining.rules.signs import Sign, may_show_error
from cairn.indexer.mining.rules.trouble_cues import FAULT, MESSAGE, RECOUNTED, SHOWS, SNAG, SUPPOSED

_MEMO_UNITS = 4
SHORT_UNITS = 20
# How many sentences of the trouble, and of the remedy, are weighed.
_WEIGHED_UNITS = 12

_ENOUGH = 4.0
_WEIGHTS = {
    "says what fails": 1.5,
    "did happen": 1.5,
    "shows the message": 1.0,
    "was a surprise": 1.0,
    "is recounted": 0.5,
    "title hints": 0.5,
    "title says what fails": 1.0,
    "remedy follows from it": 1.0,
    "remedy is called one": 1.5,
    "remedy has code": 0.5,
    "is a memo": 1.0,
    "is short": 1.0,
}


def shows_message(note: Reading, index: int) -> bool:
    if note.units[index].kind == "code":
        return False
    shown = [at for at in (index + 1, index + 2, index - 1) if at >= 0 and note.is_shown(at)]
    if may_show_error(note.units[index].text) or any(note.trouble[at] for at in shown):
        return True
    is_told = note.trouble[index] is Sign.CLEAR or (
        note.units[index].text.endswith(":") and note.says(SHOWS, [index]) and not note.says(SUPPOSED, [index])
    )
    return index + 1 in shown and is_told and note.says(MESSAGE, [index])


def says_what_fails(note: Reading, index: int) -> bool:
    return note.trouble[index] is Sign.CLEAR or note.says(FAULT, [index])


def _signs(note: Reading, index: int, at: int, remedy: range) -> Iterator[tuple[str, bool]]:
    """The quickest to tell come first."""
    whole = range(len(note.units))
    story = whole[index : at + 1][:_WEIGHED_UNITS]
    troubled = [each for each in story if note.trouble[each]]
    yield "is a memo", len(whole) <= _MEMO_UNITS
    yield "is short", len(whole) <= SHORT_UNITS
    yield "did happen", any(note.trouble[each] is Sign.CLEAR for each in troubled)
    yield "says what fails", note.units[index].kind == "code" or says_what_fails(note, index)
    yield "remedy has code", note.has_code(remedy)
    yield "remedy follows from it", note.remedy(at) >= Sign.CLEAR or note.says(UPSHOT, [at])
    yield "title says what fails", note.is_about_trouble and says_what_fails(note, 0)
    yield "title hints", note.is_about_trouble or note.says(FIXING, [0])
    yield "shows the message", any(note.is_shown(each) or shows_message(note, each) for each in troubled)
    yield "is recounted", note.says(RECOUNTED, story)
    yield "was a surprise", note.says(SNAG, story)
    yield "remedy is called one", note.says(ANSWERS, whole[at : at + _WEIGHED_UNITS])


def is_lesson(note: Reading, index: int, at: int, remedy: range) -> bool:
    """Of the trouble told at `index`, and the remedy named at `at`."""
    weights = (_WEIGHTS[name] for name, holds in _signs(note, index, at, remedy) if holds)
    return any(total >= _ENOUGH for total in accumulate(weights))
