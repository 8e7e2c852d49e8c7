"""What a query asks for: terms, authors and days."""

import re
from collections import defaultdict
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from cairn.contract.times import DAY_MS
from cairn.memory.search.catalog import Names
from cairn.memory.text import dates
from cairn.memory.text.terms import is_identifier, is_unspaced, terms_of, tokens
from cairn.memory.text.words import topical

# In a query about software these are topics, even where a transcript has them as its authors.
_ROLES = frozenset({"user", "assistant", "system", "tool", "human", "agent", "bot", "admin", "root"})
# Each term costs a read of the index, and a pasted log may have a thousand.
_TERMS_MAX = 200
_QUESTION_WORDS = 15
_SHORT_WORDS = 4
_PERIODS_MAX = 8
_EPOCH = date(1970, 1, 1)
POSSESSIVE = re.compile("['’]s$")


class Query(NamedTuple):
    weights: dict[str, float]  # by term
    pairs: list[tuple[str, str]]  # terms that follow one another
    identifiers: list[tuple[str, ...]]  # the terms of each, the whole first
    authors: dict[int, float]  # how sure it is that each is meant
    periods: list[tuple[int, int]]  # half-open, in milliseconds
    names: frozenset[str]  # the terms that are an author's name, unless the query has no others
    focus: float  # how much the authors and periods count: less than 1 in a long text
    meaning: str  # the text to embed
    is_short: bool
    is_only_names: bool
    is_only_stop_words: bool


def _authors(word: str, names: Names) -> dict[int, float]:
    """`mark the test` may not mean Mark."""
    lowered = word.lower()
    named = () if lowered in _ROLES else names.author_words.get(lowered, ())
    return {author: 1.0 if word == written or word[0].isupper() else 0.4 for author, written in named}


def understand(text: str, names: Names, valid_at: int) -> Query:
    topic = topical(text)
    words = [POSSESSIVE.sub("", word) for word in topic or tokens(text)]
    named = {word: found for word in words if (found := _authors(word, names))}
    sure = {word for word, found in named.items() if max(found.values()) == 1}
    is_only_names = bool(words) and sure >= set(words)
    if is_only_names:
        sure = set()

    weights: dict[str, float] = defaultdict(float)
    sequence: list[str] = []
    for word in words:
        parts = terms_of(word)
        # A long path is one clue, not twelve.
        share = 1 if is_unspaced(word) else max(len(parts), 1) ** -0.5
        for term in parts:
            if term in weights or len(weights) < _TERMS_MAX:
                weights[term] += share
                sequence += [term] * (word not in sure)

    periods = dates.periods(text, _EPOCH + timedelta(valid_at // DAY_MS))[:_PERIODS_MAX]
    starts = [(period.first - _EPOCH).days for period in periods]
    identifiers = (terms_of(word) for word in dict.fromkeys(words) if is_identifier(word))
    names_pattern = "|".join(map(re.escape, sure))
    return Query(
        weights=dict(weights),
        pairs=[pair for pair in dict.fromkeys(pairwise(sequence)) if pair[0] != pair[1]][:_TERMS_MAX],
        identifiers=[parts for parts in identifiers if parts and weights.keys() >= set(parts)],
        authors={author: sureness for found in named.values() for author, sureness in found.items()},
        periods=[(day * DAY_MS, (day + period.days) * DAY_MS) for day, period in zip(starts, periods, strict=True)],
        names=frozenset(term for word in sure for term in terms_of(word)),
        focus=min(1, _QUESTION_WORDS / max(len(words), 1)),
        meaning=re.sub(rf"(?<!\w)(?:{names_pattern})(?:['’]s)?(?!\w) ?", "", text) if sure else text,
        is_short=len(words) <= _SHORT_WORDS,
        is_only_names=is_only_names,
        is_only_stop_words=not topic,
    )
