"""Whether the store probably holds an answer.

Scores cannot say: they are shares of the best one, however poor that is. This looks at the evidence itself, in
units that mean the same in a store of any size. The weights are a logistic fit, rounded; docs/search.md has the data.
"""

import math

import numpy as np

from cairn.memory.search.catalog import Catalog, Floats
from cairn.memory.search.keywords import Matches
from cairn.memory.search.query import Query
from cairn.memory.text.terms import is_unspaced

# Rarity is judged as if the store also held this many unrelated passages, so that one note is enough.
_UNSEEN_PASSAGES = 50
# A word of an unspaced script is about three terms.
_UNSPACED_SHARE = 0.3
_NAME_SHARE = 0.2
# Past these sizes, as powers of ten, rarity alone makes up for a larger store.
_SIZE_FOR_WORDS, _SIZE_FOR_MEANING = 3.5, 4.3
# One passage in 100 has it, or 7 in a million. A query with such a term, found whole, is answered however short it is.
_RARE = 0.85
# A match of words this far beyond doubt stands, even if the model, which knows no identifiers, sees nothing.
_BEYOND_DOUBT = 2.5


class Evidence:
    def __init__(self, catalog: Catalog, query: Query, matches: Matches, similarity: Floats | None) -> None:
        self._catalog, self._counts, self._similarity = catalog, matches.in_passages, similarity
        self._renamed = matches.renamed
        passages, self._terms = catalog.passages.total + _UNSEEN_PASSAGES, matches.terms
        rarity = 1 - np.log1p(matches.frequency(self._counts, catalog.passages)[: len(self._terms)]) / math.log(
            passages
        )
        rarity *= [_UNSPACED_SHARE if is_unspaced(term) else 1 for term in query.weights]
        # An author's name is seldom in what they wrote.
        rarity *= [_NAME_SHARE if term in query.names else 1 for term in query.weights]
        weights = matches.weights[: len(self._terms)]
        self._shares = rarity * weights / (rarity @ weights)
        # In a long query, such as a pasted error, some may well differ.
        self._required = query.identifiers if query.is_short else []
        self._has_rare_term = rarity.max() > _RARE
        self._clues = rarity * np.minimum(weights, 1)
        # The more passages, the likelier that one fits by chance.
        self._size = math.log10(passages)

    def answers(self, passage: int) -> bool:
        rows = np.flatnonzero(self._counts.unit == passage)
        rows = rows[self._counts.term[rows] < len(self._terms)]
        terms, present = self._counts.term[rows], np.minimum(self._counts.count[rows], 1)
        coverage, clues = self._shares[terms] @ present, math.log1p(self._clues[terms] @ present)
        held = {self._terms[term] for term in terms}
        # eu-west-2 is not eu-west-3, however alike they are.
        if any(whole not in held and not (parts and held.issuperset(parts)) for whole, *parts in self._required):
            return False
        if self._has_rare_term and coverage > 0.999:
            return True
        length = math.log(max(self._catalog.passage_bytes[passage], 100))
        by_words = 7.2 * coverage + 5.7 * clues - min(self._size, _SIZE_FOR_WORDS) - 1.1 * length - 0.7
        if self._similarity is None or passage >= len(self._similarity):
            return bool(by_words > 0)
        size = min(self._size, _SIZE_FOR_MEANING)
        with_meaning = 12.9 * self._similarity[passage] + 4.7 * coverage + 4.4 * clues - 1.2 * size - 9.5
        # The model does not know that two names mean one entity.
        return bool(with_meaning > 0 or by_words > (0 if passage in self._renamed else _BEYOND_DOUBT))
