"""Facts and notes in the words of a brief, and those that may not be in one."""

import re

import orjson

from cairn.contract.names import RULE_PREFIX, fact_number, is_learnt_rule, note_number
from cairn.contract.stored import Belief, Fact, Reason
from cairn.contract.wording import value_text
from cairn.memory.briefing.layout import Item
from cairn.memory.facts.tables import find_fact
from cairn.memory.freshness import freshness_of
from cairn.memory.lessons.tables import STANDS
from cairn.memory.notes.tables import Version, text_of
from cairn.store.database import Database, row

_DIGEST_PART = re.compile(r"(?:\A|\n\n)(Request|Files touched|Commits|Last answer):\n")


class Outsiders:
    """Which facts rest on an outsider's note, however many inferences lie between."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._clear: set[str] = set()

    def are_behind(self, fact: Fact) -> bool:
        sql = "SELECT 1 FROM versions WHERE note = ? AND document ->> 'outsider' LIMIT 1"
        waiting = [fact]
        seen: set[str] = set()
        while waiting:
            provenance = waiting.pop()["provenance"]
            for name in set(provenance["from"] if provenance["kind"] == "inferred" else ()) - seen - self._clear:
                seen.add(name)
                if premise := find_fact(self._db, fact_number(name)):
                    waiting.append(premise.fact)
                elif row(self._db, sql, (note_number(name),)):
                    return True
        self._clear |= seen
        return False


def rule_file(fact: Fact) -> str | None:
    """Where `cairn learn` found it."""
    return fact["attribute"].removeprefix(RULE_PREFIX).rpartition(".")[0] if is_learnt_rule(fact) else None


def _why(reasons: list[Reason], is_terse: bool) -> str:
    said = " ".join(dict.fromkeys(reason["kind"] if is_terse else reason["message"] for reason in reasons))
    return f"({said})" if said else ""


def _source(fact: Fact, is_nameless: bool) -> str:
    provenance = fact["provenance"]
    if fact["evidence"]:
        return fact["evidence"][0]["path"]
    return f"told by {provenance['by']}" if provenance["kind"] == "told" and not is_nameless else provenance["kind"]


def of_fact(belief: Belief, *, is_terse: bool, is_nameless: bool) -> Item:
    """A terse one does not quote the working tree, which nobody has reviewed."""
    fact = belief["current"]
    said = value_text(fact["value"])
    parts = [said if is_learnt_rule(fact) else f"{fact['entity']} {fact['attribute']} = {said}"]
    parts.append(_why(belief["reasons"], is_terse))
    freshness: str = belief["freshness"]
    if belief["disputedBy"]:
        parts.append(f"(Disputed by {' and '.join(belief['disputedBy'])}.)")
        freshness = "disputed" if freshness == "fresh" else freshness
    if "standsIn" in belief:
        parts.append(f"(It stands in for {belief['standsIn']['factId']}, whose evidence is not in this code.)")
    return Item(fact["id"], parts, _source(fact, is_nameless), belief["assurance"]["trust"], freshness)


def _digest(text: str) -> list[str]:
    pieces = _DIGEST_PART.split(text)
    said = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    return [f"{name}: {said[name]}" for name in ("Request", "Last answer", "Files touched") if name in said] or [text]


def _lesson(db: Database, version: Version) -> list[str]:
    """One that rests on this note alone, so that no other's text comes in with it."""
    sql = f"SELECT document FROM lessons l WHERE anchor = ? AND cites = ? AND {STANDS} ORDER BY place LIMIT 1"
    found = row(db, sql, (version.note, f"[{version.position}]"))
    lesson = orjson.loads(found[0]) if found else {}
    return [f"{name.title()}: {lesson[name]}" for name in ("problem", "solution") if lesson.get(name)]


def of_note(db: Database, version: Version, reasons: list[Reason], *, is_terse: bool, as_lesson: bool) -> Item:
    note, text = version.fields, text_of(db, version)
    source, title = note["source"] or "note", note["title"] or ""
    if as_lesson:
        source, parts = note["project"] or "shared", _lesson(db, version) or [title, text]
    elif note["type"] == "digest":
        source, parts = note["thread"] or source, [f"{note['at'][:10]}.", *_digest(text)]
    elif note["type"] == "commit":
        source, parts = re.sub(r"(?<=^git:[0-9a-f]{10}).*", "", source), [title or text.partition("\n")[0]]
    else:
        parts = [f"{title}:" if title and title not in text[: len(title) + 8] else "", text]
    trust = note.get("trust", "unverified")
    return Item(note["id"], [*parts, _why(reasons, is_terse)], source, trust, freshness_of(reasons))
