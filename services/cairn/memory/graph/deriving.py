"""Apply the rules: a chain of two relations implies a third, which is a fact inferred from them."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from cairn.contract.limits import DERIVED_MAX
from cairn.contract.names import fact_id, fact_number
from cairn.memory.facts import spans
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.schema import Chain, Step
from cairn.memory.graph.stating import Stating
from cairn.memory.graph.view import Edge, View
from cairn.memory.writing import Writing
from cairn.store.database import column

# Chains that lead to what is known already cost the writer time too.
_CHAINS_A_RELATION = 20
_STOPPED = "Deriving stopped at its limit, so some relations that the rules imply may be missing."


def edge_of(view: View, number: int) -> Edge:
    fact = get_fact(view.db, number).fact
    target = fact["value"]["entity"] if fact["value"]["kind"] == "reference" else ""
    origin, other = (tables.node_of(view.db, name) for name in (fact["entity"], target))
    return Edge(origin, fact["attribute"].rpartition(".")[2], True, other, number)


class Deriving:
    """For one step. Each pair of nodes gets a derived type once, so rules that feed themselves come to an end."""

    def __init__(self, writing: Writing, view: View, stating: Stating) -> None:
        self._writing, self._view, self._stating = writing, view, stating
        self.added = self.ended = 0
        self.notices: list[str] = []

    def _as(self, edge: Edge, step: Step) -> Iterator[tuple[int, int]]:
        """Its two ends, in each order in which it is this step."""
        if edge.type == step.type:
            orders = [(edge.node, edge.other), (edge.other, edge.node)]
            yield from orders if self._view.schema.is_symmetric(edge.type) else [orders[not step.is_forward]]

    def _chains(self, edge: Edge) -> Iterator[tuple[Chain, int, int, list[int]]]:
        """Each rule that the edge completes, with the ends of the chain and its two facts."""

        def onwards(node: int, step: Step) -> list[Edge]:
            # Read to the end first, because the caller adds edges.
            return list(islice(self._view.along(node, step), _CHAINS_A_RELATION * DERIVED_MAX + 1))

        for chain in self._view.schema.chains:
            for start, middle in self._as(edge, chain.first):
                yield from ((chain, start, two.other, [edge.fact, two.fact]) for two in onwards(middle, chain.second))
            for middle, stop in self._as(edge, chain.second):
                back = chain.first._replace(is_forward=not chain.first.is_forward)
                yield from ((chain, one.other, stop, [one.fact, edge.fact]) for one in onwards(middle, back))

    def _infer(self, name: str, start: int, stop: int, premises: list[int]) -> Edge:
        view, step = self._view, Step(name, True)
        # One whose premises ended without an `unlink` would be confirmed, and go on resting on them.
        sql = "SELECT fact FROM edges WHERE (node, type, is_forward, other) = (?, ?, ?, ?)"
        for hollow in column(view.db, sql, (start, *step, stop)):
            if spans.is_visible(view.db, hollow, *view.moment):
                self._stating.end(hollow, "It was derived again, from other relations.")
        provenance = {"kind": "inferred", "from": list(map(fact_id, premises))}
        value = {"kind": "reference", "entity": view.subject(stop)}
        stated = self._stating.state(view.subject(start), tables.DERIVED + name, value, "add", provenance=provenance)
        self.added += 1
        return Edge(start, name, True, stop, fact_number(stated["fact"]["id"]) or 0)

    def follow(self, edges: Iterable[Edge]) -> None:
        """Derive all that these relations imply."""
        view, writing = self._view, self._writing
        waiting = deque(edge for edge in edges if view.node(edge.node) and view.node(edge.other))
        while waiting:
            for chain, start, stop, premises in self._chains(waiting.popleft()):
                is_new = start != stop and not list(view.edges(start, Step(chain.name, True), stop))
                writing.chains += _CHAINS_A_RELATION if is_new else 1
                if writing.chains > _CHAINS_A_RELATION * DERIVED_MAX:
                    self.notices = [_STOPPED]
                    return
                if is_new:
                    waiting.append(self._infer(chain.name, start, stop, premises))

    def withdraw(self, facts: list[int]) -> None:
        """End what was derived from these, which have just ended, unless another chain still implies it."""
        view, waiting = self._view, list(facts)
        origins = {edge_of(view, number)[:2] for number in facts}
        sql = """SELECT fact FROM premises CROSS JOIN facts ON facts.id = fact CROSS JOIN slots ON slots.id = slot
                 WHERE premise = ? AND attribute GLOB ?"""
        while waiting:
            for number in column(view.db, sql, (waiting.pop(), f"{tables.DERIVED}*")):
                if spans.is_visible(view.db, number, *view.moment):
                    self._stating.end(number, "A relation that it was derived from has ended.")
                    self.ended += 1
                    waiting.append(number)
                    origins.add(edge_of(view, number)[:2])
        view.forget()
        firsts = (
            (node, chain.first) for node, name in sorted(origins) for chain in view.schema.chains if chain.name == name
        )
        self.follow([edge_of(view, edge.fact) for node, step in firsts for edge in view.along(node, step)])
