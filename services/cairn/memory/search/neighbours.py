"""The relations around the nodes that a search starts from: a fair few, however many there are."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import NamedTuple

from cairn.contract.names import ALL_PROJECTS
from cairn.memory.graph.schema import Schema, Step
from cairn.memory.graph.view import Edge, View
from cairn.memory.notes import tables as notes
from cairn.memory.search.query import Query
from cairn.memory.text.terms import terms
from cairn.store.database import as_array, rows

RELATIONS_A_HOP = 50
# A type that the query asks for gets this many turns for each of another's.
_TURNS_ASKED = 10
_STEPS = """SELECT t.value, way.value FROM json_each(:types) t CROSS JOIN json_each('[1, 0]') way
            WHERE EXISTS (SELECT 1 FROM edges WHERE node = :node AND type = t.value AND is_forward = way.value)"""

Path = tuple[Edge, ...]


class Walk(NamedTuple):
    paths: list[Path]  # one for each relation, which is its last; the nearest first
    is_cut: bool


def type_terms(schema: Schema, name: str) -> tuple[set[str], set[str]]:
    """Of a type's name, and of its inverse's."""
    return set(terms(name)), set(terms(schema.types[name]["inverse"] if name in schema.types else ""))


def _in_turn(queues: list[tuple[Path, Iterator[Edge], int]]) -> Iterator[Path]:
    waiting = deque(sorted(queues, key=lambda queue: -queue[2]))
    while waiting:
        path, edges, turns = queue = waiting.popleft()
        if taken := list(islice(edges, turns)):
            yield from ((*path, edge) for edge in taken)
            waiting.append(queue)


def _is_within(view: View, node: int, project: str) -> bool:
    version = notes.visible(view.db, -node, *view.moment) if node < 0 and project != ALL_PROJECTS else None
    return version is None or version.fields["project"] in (project, None)


def walk(view: View, starts: list[int], hops: int, query: Query, project: str) -> Walk:
    """Each node and each of its types takes turns, so that a hub hides no other relation."""
    schema = view.schema
    types = as_array([*schema.types, *dict.fromkeys(chain.name for chain in schema.chains)])
    frontier: dict[int, Path] = dict.fromkeys(starts, ())
    seen, paths, is_cut = set(starts), dict[int, Path](), False
    for _ in range(hops):
        with ExitStack() as stack:
            queues: list[tuple[Path, Iterator[Edge], int]] = []
            for node, path in frontier.items():
                for step in map(Step._make, rows(view.db, _STEPS, {"types": types, "node": node})):
                    is_asked = any(query.weights.keys() & each for each in type_terms(schema, step.type))
                    edges = stack.enter_context(closing(view.edges(node, step)))
                    queues.append((path, edges, _TURNS_ASKED if is_asked else 1))
            new = (path for path in _in_turn(queues) if path[-1].fact not in paths)
            frontier = {}
            for path in islice(new, RELATIONS_A_HOP):
                if _is_within(view, other := path[-1].other, project):
                    paths[path[-1].fact] = path
                    if other not in seen:
                        seen.add(other)
                        frontier[other] = path
            is_cut |= next(new, None) is not None
    return Walk(list(paths.values()), is_cut)
