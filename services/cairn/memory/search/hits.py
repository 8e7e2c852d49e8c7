"""A ranked item or relation as a hit, and a hit within a budget."""

from collections.abc import Sequence

import orjson

from cairn.contract.checking import Citation
from cairn.contract.responses import Hit
from cairn.contract.wording import statement
from cairn.memory.facts.spans import span_at
from cairn.memory.freshness import Judge, freshness_of
from cairn.memory.graph.view import Edge, View
from cairn.memory.notes.tables import version_at
from cairn.memory.search import passages
from cairn.memory.text.markdown import PASSAGE_BYTES
from cairn.memory.tiers.tables import TIERS, marked_wrong, note_grade
from cairn.store.database import Database

# JSON, code and most languages take more tokens than English prose, at 4 bytes each.
BYTES_A_TOKEN = 3
_CUT_BYTES_MIN = 48
_OPTIONAL = ("version", "heading", "author", "tags", "partial", "reasons", "disputedBy", "status", "outsider", "okf")


def _of_note(db: Database, judge: Judge, position: int, passage: int, score: float) -> tuple[Hit, list[Citation]]:
    version = version_at(db, position)
    note, shown = version.fields, passages.shown(db, version, passage)
    reasons, citations = judge.note(version)
    hit: Hit = {
        "id": note["id"],
        "kind": "note",
        "source": note["source"],
        "thread": note["thread"],
        "title": note["title"],
        "text": shown.text,
        "score": score,
        "freshness": freshness_of(reasons),
        "trust": note.get("trust", "unverified"),
        "at": note["at"],
        "project": note["project"],
        "version": note["version"] if note["version"] > 1 else 0,
        "heading": shown.heading,
        "author": note["author"] or "",
        "tags": note["tags"],
        "partial": not shown.is_whole,
        "reasons": reasons,
        "status": note.get("status", ""),
        "outsider": note.get("outsider", False),
        "okf": note.get("okf", {}),
    }
    grade = note_grade(db, version, judge.moment.known)
    if grade.tier:
        hit["tier"] = TIERS[grade.tier]
    if grade.marks and (marked := marked_wrong(db, version.note, position, judge.moment.known)):
        hit["markedWrong"] = marked
    return hit, citations


def _of_fact(db: Database, judge: Judge, number: int, passage: int, score: float) -> tuple[Hit, list[Citation]]:
    span = span_at(db, number, *judge.moment)
    assert span is not None, f"fact {number} was ranked, but is not visible"
    belief, citations = judge.answer(span)
    fact = belief["current"]
    hit: Hit = {
        "id": fact["id"],
        "kind": "fact",
        "source": None,
        "thread": None,
        "title": f"{fact['entity']} {fact['attribute']}",
        "text": passages.text_of(db, passage),
        "score": score,
        "freshness": belief["freshness"],
        "trust": belief["assurance"]["trust"],
        "at": fact["validFrom"],
        "project": fact["project"],
        "partial": len(statement(fact).encode()) > PASSAGE_BYTES,
        "reasons": belief["reasons"],
        "disputedBy": belief["disputedBy"],
    }
    if "markedWrong" in belief:
        hit["markedWrong"] = belief["markedWrong"]
    if "standsIn" in belief:
        hit["standsIn"] = belief["standsIn"]
        hit["text"] = statement(fact).encode()[:PASSAGE_BYTES].decode(errors="ignore")
    return hit, citations


def of_item(db: Database, judge: Judge, key: int, passage: int, score: float) -> tuple[Hit, list[Citation]]:
    hit, citations = (_of_note if key > 0 else _of_fact)(db, judge, abs(key), passage, round(score, 3))
    for name in _OPTIONAL:
        if not hit.get(name):
            hit.pop(name, None)  # type: ignore[misc]
    return hit, citations


def of_relation(db: Database, judge: Judge, edges: Sequence[Edge], score: float) -> tuple[Hit, list[Citation]]:
    """The last of the edges, with the way to it."""
    view, span = View(db, judge.moment), span_at(db, edges[-1].fact, *judge.moment)
    assert span is not None, f"relation {edges[-1].fact} was followed, but is not visible"
    path = [view.relation(edge.fact) for edge in edges]
    belief, citations = judge.belief(span)
    hit: Hit = {
        "id": path[-1]["id"],
        "kind": "fact",
        "source": None,
        "thread": None,
        "title": f"{path[-1]['from']} {path[-1]['type']}",
        "text": " ".join((path[-1]["from"], path[-1]["type"], path[-1]["to"])),
        "score": round(score, 3),
        "freshness": belief["freshness"],
        "trust": belief["assurance"]["trust"],
        "at": belief["current"]["validFrom"],
        "project": None,
        "path": path,
    }
    if belief["reasons"]:
        hit["reasons"] = belief["reasons"]
    if "markedWrong" in belief:
        hit["markedWrong"] = belief["markedWrong"]
    if path[-1]["disputedBy"]:
        hit["disputedBy"] = path[-1]["disputedBy"]
    return hit, citations


def size_of(hit: Hit) -> int:
    return len(orjson.dumps(hit))


def cut_to(hit: Hit, room: int) -> None:
    """Shorten the text until the hit fits in so many bytes, or little is left of it."""
    if size_of(hit) <= room or len(text := hit["text"].encode()) <= _CUT_BYTES_MIN:
        return
    # First, since it takes room too.
    hit["partial"] = True
    excess = size_of(hit) - room
    kept = max(len(text) - excess - len("…".encode()), _CUT_BYTES_MIN)
    hit["text"] = text[:kept].decode(errors="ignore") + "…"
