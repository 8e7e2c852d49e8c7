"""The entities that a query names, and the passages that are about an entity."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cairn.contract.caller import INDEXER
from cairn.memory.facts.spans import visible_sql
from cairn.memory.graph import tables
from cairn.memory.graph.view import Edge, View
from cairn.memory.notes.tables import VISIBLE
from cairn.memory.search.catalog import Indexes
from cairn.memory.search.keywords import places_of, together
from cairn.memory.search.query import POSSESSIVE, Query
from cairn.memory.text.terms import is_unspaced, terms_of, tokens
from cairn.store.database import as_array, column, rows

NAMED_MAX = 8
# A pasted log names things in passing, and each word costs a look-up.
_STARTS_MAX = 100
_NAME_CHARS_MAX = 200
_KIND = re.compile(r"^[a-z-]+:(?=\w)")

_KINDS_IN_USE = """SELECT value || ':' FROM json_each(?)
                   WHERE EXISTS (SELECT 1 FROM entity_names WHERE folded > value || ':' AND folded < value || ';')"""
# A name that the rest of the query begins with sorts between its first word and that rest.
_NAMES = f"""
WITH starts (start, word, rest) AS MATERIALIZED (SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(:starts))
SELECT start, start + length(folded) - length(kind.value), kind.value, entity
FROM json_each(:kinds) kind CROSS JOIN starts CROSS JOIN entity_names n
WHERE folded BETWEEN kind.value || word AND kind.value || rest AND instr(kind.value || rest, folded) = 1
AND {visible_sql("n.fact")}
AND (:all OR (SELECT document ->> 'actor' FROM facts WHERE id = n.fact) != :indexer
     OR EXISTS (SELECT 1 FROM marks WHERE fact = n.fact)
     OR EXISTS (SELECT 1 FROM entities e CROSS JOIN slots s ON s.entity = e.name
                WHERE e.id = n.entity AND attribute IN ('{tables.ALIAS}', '{tables.DESCRIPTION}')))
ORDER BY start, 2 DESC, kind.value"""
# One seek for each type, so the entities around a hub cost nothing.
_LINKED = f"""
SELECT e.*, first_passage - 1 FROM json_each(:types) t CROSS JOIN edges e CROSS JOIN versions v
WHERE node = :node AND e.type = t.value AND is_forward IN (0, 1) AND other < 0 AND v.note = -other AND {VISIBLE}
AND {visible_sql("e.fact")} LIMIT :most"""


class Named(NamedTuple):
    node: int
    said: str  # the name that the query has, folded
    terms: tuple[str, ...]  # those of the query that name it
    is_extracted: bool
    # Its own name, if the query calls it by another.
    stands_for: str | None


def bare(name: str) -> str:
    """Facts say `service:billing`, and people say `billing`."""
    return _KIND.sub("", name)


def _words_in(text: str, words: list[str]) -> dict[int, int]:
    """Where each word of a folded text stops, by its start. Each other character stands alone."""
    stops, at = {}, 0
    for word in words:
        if (start := text.find(word, at)) >= 0:
            stops[start] = at = start + len(word)
    at = 0
    while at < len(text):
        at = stops.setdefault(at, at + 1)
    return {start: stops[start] for start in sorted(stops) if text[start] != " "}


def _spans(view: View, text: str, stops: dict[int, int], every: bool) -> Iterator[tuple[int, int, int]]:
    """Start, stop and entity. From the left, the longest name first; a whole name wins over a bare one."""
    classes = as_array(["repo", *map(str.lower, view.schema.classes)])
    starts = [(at, text[at:stop], text[at : at + _NAME_CHARS_MAX]) for at, stop in [*stops.items()][:_STARTS_MAX]]
    asked = {
        "starts": as_array(starts),
        "kinds": as_array(["", *column(view.db, _KINDS_IN_USE, (classes,))]),
        "all": every,
        "indexer": INDEXER.actor,
    }
    ends, taken = set(stops.values()), (0, 0, False)
    for start, stop, kind, node in rows(view.db, _NAMES, asked | view.moment._asdict()):
        if stop in ends and (start >= taken[1] or (start, stop, bool(kind)) == taken) and view.node(node):
            taken = (start, stop, bool(kind))
            yield start, stop, node


def named_in(view: View, text: str, query: Query, *, with_extracted: bool) -> list[Named]:
    words = [POSSESSIVE.sub("", word) for word in tokens(text) if not is_unspaced(word)]
    # Terms depend on capitals, which folding loses.
    written = {tables.folded(word): word for word in words}
    text = tables.folded(text)
    named: dict[int, Named] = {}
    for start, stop, node in _spans(view, text, _words_in(text, [*map(tables.folded, words)]), with_extracted):
        said = text[start:stop]
        found = (term for word in tokens(said) for term in terms_of(written.get(word, word)))
        # An entity that is called `it` is not named by every question.
        if node not in named and (terms := tuple(term for term in dict.fromkeys(found) if term in query.weights)):
            entity = view.entity(node)
            if with_extracted or not entity["extracted"]:
                is_own = said in (tables.folded(entity["name"]), tables.folded(bare(entity["name"])))
                named[node] = Named(node, said, terms, entity["extracted"], None if is_own else bare(entity["name"]))
        if len(named) == NAMED_MAX:
            break
    return list(named.values())


class Finder:
    """What is about an entity. It reads the keyword index, so it needs no extraction and is never behind."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._places: dict[str, Indexes] = {}

    def _term(self, term: str) -> Indexes:
        if term not in self._places:
            self._places[term] = places_of(self._view.db, term)
        return self._places[term]

    def _phrase(self, name: str) -> Indexes:
        # Each term that must come, and how far on the next is: the parts of an identifier follow its whole.
        wanted: list[tuple[str, int]] = []
        for word in tokens(name):
            parts = terms_of(word)
            if is_unspaced(word):
                wanted += [(pair, 2 * len(word)) for pair in parts[: max(len(word) - 1, 1)]]
            elif parts:
                wanted.append((parts[0], len(parts)))
        places = self._term(wanted[-1][0]) if wanted else np.zeros(0, np.intp)
        for term, distance in reversed(wanted[:-1]):
            places = together(self._term(term), places, distance)
        return places

    def saying(self, node: int, but: str = "") -> Indexes:
        """The places where any of its names is said. Its facts begin with one."""
        name = self._view.subject(node)
        names = {name, bare(name), *(alias for _, alias in self._view.facts_of(name, tables.ALIAS))}
        others = {tables.folded(each): each for each in sorted(names)}
        others.pop(but, None)
        return np.concatenate([np.zeros(0, np.intp), *map(self._phrase, others.values())])

    def linked(self, node: int, most: int) -> list[tuple[Edge, int]]:
        """The live notes that are linked to it, each with the index of its first passage."""
        view = self._view
        asked = {"node": node, "most": most, "types": as_array(view.schema.types)}
        return [(Edge(*edge), passage) for *edge, passage in rows(view.db, _LINKED, asked | view.moment._asdict())]
