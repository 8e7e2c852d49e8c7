"""Keep merges and derived relations in step when a fact is retracted, ended or undone."""

from collections.abc import Callable, Iterator
from typing import Any

from cairn.contract.names import fact_id, fact_number
from cairn.memory.erasure.tables import is_purged
from cairn.memory.facts import spans
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.deriving import Deriving, edge_of
from cairn.memory.graph.moving import move_restored
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.voids import refs_touched
from cairn.memory.writing import Writing
from cairn.store.database import row

Handler = Callable[[Writing, Any], Any]


def _touched(writing: Writing, since: int, response: Any) -> Iterator[int]:
    """The facts that the step's events changed, or made visible again."""
    positions = range(since + 1, writing.head.position + 1)
    yield from (refs["fact"] for refs in refs_touched(writing.db, positions) if "fact" in refs)
    yield from filter(None, map(fact_number, response.get("restored", ())))


def _repair(writing: Writing, since: int, step: Any, response: Any) -> None:
    # An undo may take a derived fact whose chain still stands. Whoever retracts one means it.
    kinds = (tables.LINK, tables.DERIVED) if step["kind"] == "undo" else tables.LINK
    # What was purged has no ends left.
    touched = sorted({number for number in _touched(writing, since, response) if not is_purged(writing.db, number)})
    relations = [number for number in touched if get_fact(writing.db, number).fact["attribute"].startswith(kinds)]
    if not relations:
        return
    view, request = view_now(writing), writing.request
    if step["kind"] == "undo":
        # The session that it names is not its own, and must not gain events.
        own = writing.context.get("session")
        step, writing.request = {}, {"context": {"session": own} if own != step["session"] else {}}
    deriving = Deriving(writing, view, Stating(writing, step))
    deriving.withdraw([number for number in relations if not spans.is_visible(writing.db, number, *view.moment)])
    deriving.follow(edge_of(view, number) for number in relations if view.holds(number))
    writing.request = request
    if deriving.notices:
        response["notices"] = response.get("notices", []) + deriving.notices


def repaired(handler: Handler) -> Handler:
    def handle(writing: Writing, step: Any) -> Any:
        head, response = writing.head, handler(writing, step)
        if step["kind"] == "retract":
            restored = move_restored(writing, filter(None, map(fact_number, response["restored"])))
            response["restored"] = list(map(fact_id, restored))
        if writing.head != head and row(writing.db, "SELECT 1 FROM edges LIMIT 1"):
            _repair(writing, head.position, step, response)
        return response

    return handle
