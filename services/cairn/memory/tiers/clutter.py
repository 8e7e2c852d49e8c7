"""Judge whether one note or fact is duplicate, long stale or unused. Items are numbered as in tables.py."""

from typing import NamedTuple

from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.contract.stored import Reason
from cairn.contract.times import DAY_MS, FOREVER, format_time
from cairn.contract.wording import statement
from cairn.memory.facts import spans
from cairn.memory.facts.tables import confirmations, get_fact
from cairn.memory.freshness import Judge
from cairn.memory.graph.findings import is_extracted
from cairn.memory.notes import tables as notes
from cairn.memory.paging import Moment
from cairn.memory.search import passages
from cairn.memory.tiers import tables
from cairn.store.activity import Used, Uses
from cairn.store.database import Database, column, row

_LABEL_CHARS = 80
_TWINS_MAX = 1000

# For a row `v` of `versions`, and for rows of `facts` and `slots`: it has begun, and no end is set.
OPEN_NOTE = f"""v.at <= :valid AND EXISTS (
    SELECT 1 FROM note_spans WHERE version = v.position AND known_to = {FOREVER} AND valid_to = {FOREVER})"""
_IS_OPEN = f"""EXISTS (
    SELECT 1 FROM spans s WHERE s.fact = facts.id AND s.known_to = {FOREVER} AND s.valid_to = {FOREVER}
    AND s.valid_from <= :valid)"""
OPEN_FACT = f"slots.attribute NOT GLOB '{RESERVED_ATTRIBUTE_PREFIX}*' AND {_IS_OPEN}"

_NOTE_TWINS = f"SELECT position FROM versions v WHERE gist = :gist AND {OPEN_NOTE} ORDER BY 1 LIMIT {_TWINS_MAX}"
_FACT_TWINS = f"""
    SELECT -facts.id FROM slots CROSS JOIN spans INDEXED BY spans_by_slot ON spans.slot = slots.id
    CROSS JOIN facts ON facts.id = spans.fact
    WHERE entity = :entity AND attribute = :attribute AND known_to = {FOREVER} AND spans.valid_to = {FOREVER}
    AND value_digest = :digest AND {OPEN_FACT} ORDER BY facts.id LIMIT {_TWINS_MAX}"""
_RESTING = f"SELECT id FROM premises p CROSS JOIN facts ON id = p.fact WHERE premise = :premise AND {_IS_OPEN}"


class Held(NamedTuple):
    """A note or a fact, in the terms that they share."""

    item: int
    premise: int  # as in the table `premises`
    id: str
    version: int | None
    project: str | None
    checked_at: int
    is_reviewed: bool
    grade: tables.Grade
    # Equal for those that say the same; None if nothing can repeat it.
    likeness: tuple[tuple[str, object], ...] | None
    support: int  # sources, tags, evidence and confirmations


class Inspection:
    """Serves one request."""

    def __init__(self, db: Database, uses: Uses, moment: Moment, days: int) -> None:
        self._db, self._uses, self._moment = db, uses, moment
        self._cutoff = moment.valid - days * DAY_MS
        self._now, self._then = Judge(db, moment), Judge(db, Moment(self._cutoff, self._cutoff))
        self._ranked: dict[object, list[Held]] = {}
        self.recorded_since = uses.unbroken_since()
        self.knows_use = self.recorded_since is not None and self.recorded_since <= self._cutoff

    def held(self, item: int) -> Held:
        db, known = self._db, self._moment.known
        if item > 0:
            version = notes.version_at(db, item)
            note, [gist] = version.fields, row(db, "SELECT gist FROM versions WHERE position = ?", (item,))
            named = (item, -version.note, note["id"], note["version"], note["project"])
            is_reviewed = "human-reviewed" in (note.get("trust"), note.get("okf", {}).get("trust"))
            support = bool(note["source"]) + len(note["tags"]) + len(note["evidence"])
            grade, likeness = tables.note_grade(db, version, known), None if gist is None else (("gist", gist),)
            return Held(*named, version.recorded_at, is_reviewed, grade, likeness, support)
        stored, confirmed = get_fact(db, -item), confirmations(db, -item, known)
        fact, checked_at = stored.fact, confirmed.latest_at or stored.first_asserted_at
        said = (("entity", fact["entity"]), ("attribute", fact["attribute"]), ("digest", stored.value_digest))
        grade, support = tables.grade_of(db, item, known) or tables.Grade(), confirmed.total + len(fact["evidence"])
        return Held(
            item, -item, fact["id"], None, fact["project"], checked_at, confirmed.reviewed, grade, said, support
        )

    def label(self, held: Held) -> str:
        if held.item < 0:
            text = statement(get_fact(self._db, -held.item).fact)
        else:
            version = notes.version_at(self._db, held.item)
            note = version.fields
            text = note["title"] or note["source"] or passages.text_of(self._db, version.first_passage)
        text = " ".join(text.split())
        return text[:_LABEL_CHARS] + "…" * (len(text) > _LABEL_CHARS)

    def is_protected(self, held: Held) -> bool:
        """A person reviewed it, or ending it would make a live fact stale. What was only extracted goes with it."""
        resting = column(self._db, _RESTING, {"premise": held.premise, "valid": self._moment.valid})
        return held.is_reviewed or not all(is_extracted(self._db, get_fact(self._db, fact)) for fact in resting)

    def _reasons(self, judge: Judge, held: Held) -> list[Reason]:
        if held.item > 0:
            return judge.note(notes.version_at(self._db, held.item))[0]
        span = spans.span_at(self._db, -held.item, *judge.moment)
        return judge.belief(span)[0]["reasons"] if span else []

    def _merit(self, held: Held) -> tuple[int, ...]:
        used, is_fresh = self._uses.of(held.id) or Used(), not self._reasons(self._now, held)
        standing = (held.is_reviewed, -held.grade.marks, is_fresh, held.grade.tier, held.project is None)
        return (*standing, used.sessions, held.support, -abs(held.item))

    def best_twin(self, held: Held) -> Held | None:
        """The one to keep of all that say this, perhaps itself; None if it has no twin."""
        if held.likeness is None:
            return None
        if held.likeness not in self._ranked:
            bindings = {**dict(held.likeness), "valid": self._moment.valid}
            twins = column(self._db, _NOTE_TWINS if held.item > 0 else _FACT_TWINS, bindings)
            ranked = sorted(map(self.held, twins), key=self._merit, reverse=True) if len(twins) > 1 else []
            self._ranked[held.likeness] = ranked
        # A fact in two projects is needed in both, but a shared one may be what makes a project's own needless.
        ranked = self._ranked[held.likeness]
        rivals = [twin for twin in ranked if stands_in(twin, held) or stands_in(held, twin)]
        return next((twin for twin in rivals if stands_in(twin, held)), None) if len(rivals) > 1 else None

    def stale(self, held: Held) -> str | None:
        """By the store's own knowledge: only a client can check evidence."""
        if held.checked_at > self._cutoff or not self._reasons(self._then, held):
            return None
        return next((reason["message"] for reason in self._reasons(self._now, held)), None)

    def unused(self, held: Held) -> str | None:
        if not self.knows_use or held.checked_at > self._cutoff or held.grade.tier > tables.EPISODIC:
            return None
        if (used := self._uses.of(held.id)) is None or (used.wanted_at or 0) > self._cutoff:
            return None
        since = max(used.wanted_at or 0, held.checked_at, self.recorded_since or 0)
        return f"Not used since {format_time(since)}."


def stands_in(twin: Held, held: Held) -> bool:
    """Whether it says the same, wherever the other is seen."""
    return held.likeness is not None and twin.likeness == held.likeness and twin.project in (None, held.project)
