"""Where a query's terms are in a text, by the same analysis as the index."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from cairn.memory.search.keywords import kin_of
from cairn.memory.text.terms import is_unspaced, terms_of, tokens, without_colour

# What normalising treats as one: a colour code, or a character with the marks and jamo that join it.
_CLUSTER = re.compile("\x1b\\[[0-9;?]*[A-Za-z]|.[\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*", re.DOTALL)
# Every place where the index might take an identifier apart is at an end of one of these.
_ATOM = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ATOMS_A_PART = 8


def _normalised(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text as it is indexed, and where each of its characters came from."""
    pieces, origins = [], []
    for cluster in _CLUSTER.finditer(text):
        pieces.append(piece := unicodedata.normalize("NFKC", without_colour(cluster[0])))
        origins += [cluster.span()] * len(piece)
    return "".join(pieces), origins


class Highlighter:
    def __init__(self, terms: Iterable[str]) -> None:
        self._terms = set(terms)
        self._kin = tuple(filter(None, map(kin_of, self._terms)))

    def _within(self, token: str) -> Iterator[tuple[int, int]]:
        terms = terms_of(token)
        if not (found := {term for term in terms if term in self._terms or term.startswith(self._kin)}):
            return
        if is_unspaced(token):
            yield from ((at, at + 2) for at, pair in enumerate(pairwise(token)) if "".join(pair) in found)
            yield from ((at, at + 1) for at, single in enumerate(token) if single in found)
            return
        atoms = [] if terms[0] in self._terms else [atom.span() for atom in _ATOM.finditer(token)]
        runs = ((start, stop) for at, (start, _) in enumerate(atoms) for _, stop in atoms[at : at + _ATOMS_A_PART])
        named = [(start, stop, terms_of(token[start:stop])[:1]) for start, stop in runs]
        exact = [(start, stop) for start, stop, whole in named if (found & self._terms).intersection(whole)]
        alike = [(start, stop) for start, stop, whole in named if found.intersection(whole)]
        yield from exact or alike or [(0, len(token))]

    def spans(self, text: str) -> list[list[int]]:
        """In order, and with none touching another."""
        normal, origins = _normalised(text)
        found, at = [], 0
        for token in tokens(normal):
            if (begins := normal.find(token, at)) >= 0:
                at = begins + len(token)
                found += [(origins[begins + a][0], origins[begins + b - 1][1]) for a, b in self._within(token)]
        joined: list[list[int]] = []
        for start, stop in sorted(found):
            if joined and start <= joined[-1][1]:
                joined[-1][1] = max(joined[-1][1], stop)
            else:
                joined.append([start, stop])
        return joined
