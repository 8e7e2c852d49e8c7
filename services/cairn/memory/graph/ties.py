"""The notes that go with a node: those that mention an entity, and those that share something with a note."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import orjson

from cairn.contract.graph import RelatedNote, Tie
from cairn.contract.names import lesson_id, note_id
from cairn.memory.graph.view import View
from cairn.memory.lessons.tables import STANDS
from cairn.memory.notes import tables as notes
from cairn.store import log
from cairn.store.database import column, row, rows

# Old versions and other projects' notes are read only to be passed over, so reading has a bound of its own.
MENTIONS_READ = 5000
# For a note: so many of its entities and of its links, and for each the newest so many notes.
_SHARED_MAX, _SHARERS_MAX, _SHARERS_READ = 100, 100, 1000
_REASONS_MAX = 5
# Something that only two notes share counts 1.
_LINK, _LESSON = 3.0, 4.0
# A link to a page is stored with its project, and with how it names the page.
_SCOPE = re.compile(r"^.*? (?:path|name) ")

_MENTIONING = "SELECT version FROM mentions WHERE entity = :key AND version <= :last"
_LINKING = "SELECT version FROM note_links WHERE target = :key AND is_own = :is_own AND version <= :last"
_CITED = "SELECT value AS version FROM json_each(:key)"
_LESSONS = f"""SELECT l.id, cites FROM citations c CROSS JOIN lessons l USING (anchor)
               WHERE c.note = ? AND ? IN (SELECT value FROM json_each(cites)) AND {STANDS}"""


class Ties:
    """As one project sees them: its own notes, and the shared ones."""

    def __init__(self, view: View, project: str | None) -> None:
        self._view = view
        self._asked = {**view.moment._asdict(), "project": project, "last": log.position_at(view.db, view.moment.known)}
        self.notices: list[str] = []

    def _live(self, versions: str, read: int, most: int, **bindings: Any) -> list[Any]:
        """Position, number, title and source; the last written first."""
        sql = f"""SELECT position, v.note, document ->> 'title', source
                  FROM ({versions} ORDER BY version DESC LIMIT {read}) found CROSS JOIN versions v
                  WHERE position = found.version AND (:project IS NULL OR project IN (:project, ''))
                  AND {notes.VISIBLE} LIMIT :most"""
        return rows(self._view.db, sql, {**self._asked, **bindings, "most": most})

    def _mentioning(self, entity: int, most: int) -> list[RelatedNote]:
        node, found = self._view.present(entity), self._live(_MENTIONING, MENTIONS_READ, most, key=entity)
        unread = f"{_MENTIONING} LIMIT 1 OFFSET {MENTIONS_READ}"
        if len(found) < most and row(self._view.db, unread, {**self._asked, "key": entity}):
            self.notices.append(f"Only its latest {MENTIONS_READ:,} mentions were read. `search` finds older notes.")
        tie: Tie = {"kind": "mention", "message": f"mentions {node['name']}", "id": node["id"]}
        return [_note(each, 1, [tie]) for each in found]

    def _sharing(self, version: notes.Version) -> Iterator[tuple[Tie, float | None, list[Any]]]:
        """Each tie, its weight unless that follows from its rarity, and the notes that have it."""
        view, db, position = self._view, self._view.db, version.position

        def others(versions: str, **bindings: Any) -> list[Any]:
            return [
                each for each in self._live(versions, _SHARERS_READ, _SHARERS_MAX, **bindings) if each[0] != position
            ]

        for number, cites in rows(db, _LESSONS, (version.note, position)):
            lesson = lesson_id(number)
            yield (
                {"kind": "lesson", "message": f"both are sources of {lesson}", "id": lesson},
                _LESSON,
                others(_CITED, key=cites),
            )
        sql = f"SELECT target, is_own FROM note_links WHERE version = ? ORDER BY is_own DESC LIMIT {_SHARED_MAX}"
        for target, is_own in rows(db, sql, (position,)):
            if is_own:
                yield {"kind": "link", "message": "links to it"}, _LINK, others(_LINKING, key=target, is_own=False)
            else:
                yield {"kind": "link", "message": "linked from it"}, _LINK, others(_LINKING, key=target, is_own=True)
                yield (
                    {"kind": "link", "message": f"both link to {_SCOPE.sub('', target)}"},
                    None,
                    others(_LINKING, key=target, is_own=False),
                )
        # The later an entity was first seen, the rarer it tends to be.
        sql = f"SELECT entity FROM mentions WHERE version = ? ORDER BY entity DESC LIMIT {_SHARED_MAX}"
        for entity in column(db, sql, (position,)):
            if node := view.node(entity):
                tie: Tie = {"kind": "entity", "message": f"both mention {node['name']}", "id": node["id"]}
                yield tie, None, others(_MENTIONING, key=entity)

    def _tied(self, note: int, most: int) -> list[RelatedNote]:
        version = notes.visible(self._view.db, note, *self._view.moment)
        assert version is not None, f"note {note} is not visible"
        ties: dict[Any, dict[str, tuple[float, Tie]]] = defaultdict(dict)
        for tie, weight, found in self._sharing(version):
            for each in found:
                ties[each][tie["message"]] = (weight or len(found) ** -0.5, tie)
        scores = {each: round(sum(weight for weight, _ in held.values()), 3) for each, held in ties.items()}
        best = sorted(scores, key=lambda each: (scores[each], each[0]), reverse=True)[:most]
        reasons = (sorted(ties[each].values(), key=lambda pair: -pair[0])[:_REASONS_MAX] for each in best)
        return [_note(each, scores[each], [tie for _, tie in why]) for each, why in zip(best, reasons, strict=True)]

    def of(self, node: int, limit: int, room: int) -> list[RelatedNote]:
        """The best first, within so many bytes."""
        found, listed = self._mentioning(node, limit + 1) if node > 0 else self._tied(-node, limit + 1), []
        for note in found[:limit]:
            if (room := room - len(orjson.dumps(note)) - 1) < 0:
                break
            listed.append(note)
        if len(listed) < len(found):
            self.notices.append(f"There are more notes than these {len(listed):,}. Raise `limit`, or use `search`.")
        return listed


def _note(found: Any, score: float, reasons: list[Tie]) -> RelatedNote:
    _, number, title, source = found
    return {"id": note_id(number), "title": title, "source": source, "score": score, "reasons": reasons}
