"""Keep the relations that notes state: each lasts as long as the last note that states it."""

from contextlib import suppress
from itertools import product
from typing import Any

from cairn.contract.caller import INDEXER
from cairn.contract.errors import Rejected
from cairn.contract.names import fact_id, fact_number, note_id, note_number
from cairn.contract.times import FOREVER, format_time
from cairn.memory.facts import amending, merges, spans
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import findings, tables
from cairn.memory.graph.deriving import Deriving
from cairn.memory.graph.findings import Triple
from cairn.memory.graph.linking import link
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.notes.tables import LAST_SPAN
from cairn.memory.voids import void_sql
from cairn.memory.writing import Writing
from cairn.store.database import row

SESSION = {"session": "extraction"}
GONE = "No note says so any more."

_DECLINED = f"""SELECT 1 FROM edges CROSS JOIN marks m USING (fact) CROSS JOIN events e ON e.position = m.position
                WHERE (node, edges.type, other) = (:node, :type, :other) AND is_forward IN (1, :either)
                AND m.kind != 'confirmed' AND actor != :actor AND refs ->> 'incidental' IS NULL
                AND NOT {void_sql("m.position")} LIMIT 1"""
_SUPPORTS = f"""SELECT p.note, valid_to FROM supports p CROSS JOIN note_spans s ON s.note = p.note
                WHERE (origin, type, target) = (:origin, :type, :target) AND p.note != :but
                AND valid_to > :now AND {LAST_SPAN}"""


def _formerly(view: View, node: int) -> list[int]:
    """It, and those that were merged into it."""
    names = merges.former_names(view.db, view.subject(node), view.moment.known)
    return [node, *filter(None, (tables.number_of(view.db, name) for name in names))]


def was_declined(view: View, triple: Triple) -> bool:
    """Whether somebody has ended it on purpose. Extraction does not overrule them."""
    origin, kind, target = triple
    asked = {"type": kind, "either": not view.schema.is_symmetric(kind), "actor": INDEXER.actor}
    return any(
        row(view.db, _DECLINED, {**asked, "node": node, "other": other, "known": view.moment.known})
        for node, other in product(_formerly(view, origin), _formerly(view, target))
    )


def as_merged(view: View, triple: Triple) -> Triple:
    """Where merges have taken it."""

    def present(node: int) -> int:
        if node < 0:
            return node
        [name] = row(view.db, "SELECT name FROM entities WHERE id = ?", (node,))
        return tables.number_of(view.db, view.merged(name)) or node

    return present(triple[0]), triple[1], present(triple[2])


def infer(writing: Writing, view: View, triple: Triple, note: int) -> int:
    """Link it, unless its type takes one value and has another. Returns the fact."""
    origin, target = map(view.subject, triple[::2])
    step: Any = {"kind": "link", "from": origin, "type": triple[1], "to": target, "onConflict": "fail"}
    linked = link(writing, step | {"provenance": {"kind": "inferred", "from": [note_id(note)]}, **SESSION})
    return fact_number(linked["relation"]["id"]) or 0


def _last_support(writing: Writing, triple: Triple, preferred: int, but: int) -> tuple[int, int]:
    """The note that states it longest, and until when; zeros if there is none."""
    asked = dict(zip(("origin", "type", "target"), triple, strict=True)) | {"but": but, "now": writing.now}
    # The first two are seeks, and one of them nearly always answers.
    for rest in (
        f"AND valid_to = {FOREVER} AND p.note = :preferred",
        f"AND valid_to = {FOREVER} ORDER BY p.note DESC",
        "ORDER BY valid_to DESC, p.note = :preferred DESC",
    ):
        if found := row(writing.db, f"{_SUPPORTS} {rest} LIMIT 1", {**asked, "preferred": preferred}):
            return found[0], found[1]
    return 0, 0


def settle(writing: Writing, view: View, triple: Triple, but: int = 0) -> None:
    """Rest an extracted relation on the note that states it longest, `but` aside, and let it end with that note."""
    db, stating = writing.db, Stating(writing, SESSION)
    for fact in view.stored(*triple):
        stored, span = get_fact(db, fact), spans.span_at(db, fact, *view.moment)
        provenance = stored.fact["provenance"]
        if not (span and provenance["kind"] == "inferred" and findings.is_extracted(db, stored)):
            continue
        premise, holder, stop = note_number(provenance["from"][0]) or 0, fact, span.stop
        note, until = _last_support(writing, triple, premise, but)
        # An end cannot be put off, so a longer life takes a new fact.
        if note != premise or stop < until:
            stating.end(fact, "A note says so for longer." if note else GONE)
            holder, stop = 0, FOREVER
            if note and all(map(view.node, triple[::2])):
                with suppress(Rejected):
                    holder = infer(writing, view, triple, note)
            Deriving(writing, view_now(writing), stating).withdraw([fact])
        if holder and until < stop and findings.is_extracted(db, get_fact(db, holder)):
            step: Any = {"factId": fact_id(holder), "at": format_time(until), "reason": "Its note ends then."}
            amending.end(writing, step | SESSION)
