"""Which lessons a query is about: by an error's signature, else by enough of its words."""

import math
import re
from collections import Counter

from cairn.memory.text.errors import Error
from cairn.memory.text.terms import is_identifier, is_unspaced, terms_of
from cairn.memory.text.words import topical
from cairn.store.database import Database, column, row

_WORDS_MAX = 60
# Of a query's words, by rarity. An error must be all but there: one that is merely alike has another fix.
_ERROR_SHARE, _TEXT_SHARE = 0.8, 0.6
# Rarity is judged as if the store also held this many unrelated lessons.
_UNSEEN = 50
# A signature this long also matches where the other runs on after it: the lesson's with prose, the query's with detail.
_ASKED_WORDS, _STORED_WORDS = 3, 4
_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^\s'"`’”]{1,80})['"`’”](?!\w)""")
_SHORT_WORDS = 4


def _holders(db: Database, key: str) -> set[int]:
    return set(column(db, "SELECT lesson FROM lesson_keys WHERE key = ?", (key,)))


def _with_signature(db: Database, words: list[str], *, or_longer: bool = False) -> set[int]:
    key = " ".join(["", *words])
    last = f"{key} \U0010ffff" if or_longer else key
    return set(column(db, "SELECT lesson FROM lesson_keys WHERE key BETWEEN ? AND ?", (key, last)))


def by_signature(db: Database, errors: list[Error]) -> Counter[int]:
    """How many of the errors each lesson has."""
    found: Counter[int] = Counter()
    for error in errors:
        words = error.signature.split()[:_WORDS_MAX]
        lessons = _with_signature(db, words, or_longer=len(words) >= _ASKED_WORDS)
        # A driver puts its own type before a database's message.
        for said in (words, words[1:]) if error.is_typed else (words,):
            lessons.update(*(_with_signature(db, said[:count]) for count in range(_STORED_WORDS, len(said) + 1)))
        found.update(lessons)
    return found


def rivals(db: Database, error: Error) -> set[int]:
    """The lessons of errors that begin as this one does. If they go on otherwise, that is what matters."""
    words = error.signature.split()
    return _with_signature(db, words[: max(min(_ASKED_WORDS, len(words) - 1), 1)], or_longer=True)


def _whole_terms(words: list[str]) -> list[str]:
    """A name counts once, not once for each of its parts."""
    return list(dict.fromkeys(term for word in words for term in terms_of(word)[: None if is_unspaced(word) else 1]))


def required(db: Database, text: str, is_error: bool) -> set[int] | None:
    """The lessons that have every name which sets the text apart; None if it has no such name."""
    words = topical(text)
    names = [word for quoted in _QUOTED.findall(text) for word in topical(quoted)]
    names += [word for word in words if is_identifier(word) and (is_error or len(words) <= _SHORT_WORDS)]
    holders = [_holders(db, term) for term in _whole_terms(names)[:_WORDS_MAX]]
    return set.intersection(*holders) if holders else None


def by_words(db: Database, text: str, is_error: bool) -> dict[int, float]:
    """The share of the text that each lesson holds, for those that hold enough."""
    holders = [_holders(db, term) for term in _whole_terms(topical(text))[:_WORDS_MAX]]
    total = row(db, "SELECT count(*) FROM lessons")[0] + _UNSEEN
    rarities = [math.log(total / (len(lessons) + 1)) for lessons in holders]
    shares: dict[int, float] = {}
    held: Counter[int] = Counter()
    for lessons, rarity in zip(holders, rarities, strict=True):
        held.update(lessons)
        shares |= {lesson: shares.get(lesson, 0) + rarity / sum(rarities) for lesson in lessons}
    least, allowed = _ERROR_SHARE if is_error else _TEXT_SHARE, required(db, text, is_error)
    return {
        lesson: share
        for lesson, share in shares.items()
        if share >= least
        and held[lesson] >= (2 if is_error else min(len(holders), 2))
        and (allowed is None or lesson in allowed)
    }
