"""The facts and notes that may belong in a brief. Every list is bounded, and in a fixed order."""

import unicodedata
from collections.abc import Iterator
from contextlib import closing
from pathlib import PurePosixPath

from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, RULE_PREFIX, repository_entity
from cairn.contract.times import FOREVER
from cairn.memory.facts.spans import Span
from cairn.memory.notes.tables import VISIBLE, Version, version_at
from cairn.memory.paging import Moment
from cairn.memory.tiers.tables import PROCEDURAL, TIER
from cairn.store.database import Database, column, rows

RULE_PREFIXES = (RULE_PREFIX, "convention.")
# More than `cairn learn` stores, since any of those may have gone stale.
_RULES_MAX = 400
# Of all projects, the newest that are looked through for changes.
_NEWEST = 2000

_LIVE = f"known_to = {FOREVER} AND valid_to > :valid AND spans.valid_from <= :valid"
_SLOT_SPANS = "CROSS JOIN spans INDEXED BY spans_by_slot ON slot = slots.id"
_FACT_SPANS = "CROSS JOIN spans ON spans.fact = chosen CROSS JOIN slots ON slots.id = slot"
_STATED = f"attribute NOT GLOB '{RESERVED_ATTRIBUTE_PREFIX}*'"
_NO_RULE = " AND ".join(f"attribute NOT GLOB '{prefix}*'" for prefix in RULE_PREFIXES)
_USUAL = """attribute IN ('test.command', 'build.command', 'lint.command', 'run.command', 'deploy.command',
                          'language', 'language.version', 'package.manager', 'default.branch')"""
_HERE = "+project IN (:project, :shared)"
_DISPUTED = "SELECT DISTINCT fact AS chosen FROM disputes"
_FOUND_STALE = """SELECT DISTINCT refs ->> 'fact' AS chosen
                  FROM verdicts CROSS JOIN events ON events.position = basis WHERE status != 'holds'"""
_TEAMS = f"v.document ->> 'outsider' IS NOT 1 AND {VISIBLE}"


def packages(project: str, folder: str) -> list[str]:
    """The entities of a folder and of those above it, the nearest first."""
    path = PurePosixPath(unicodedata.normalize("NFC", folder.replace("\\", "/").strip("/")))
    return ["/".join((repository_entity(project), *above.parts)) for above in (path, *path.parents)]


class Finder:
    def __init__(self, db: Database, moment: Moment, project: str, most: int, *, shared: bool, reviewed: bool) -> None:
        self._db, self._project, self._most, self._reviewed = db, project, most, reviewed
        self._bindings = {**moment._asdict(), "project": project, "shared": "" if shared else project}
        self._notes = f"{_TEAMS} AND v.document ->> 'trust' = 'human-reviewed'" if reviewed else _TEAMS
        self.is_partial = False

    def _spans(self, source: str, where: str, order: str, most: int = 0, **bindings: object) -> list[Span]:
        most = most or self._most
        sql = f"""SELECT spans.fact, spans.valid_from, valid_to FROM {source}
                  WHERE {where} AND {_LIVE} ORDER BY {order} LIMIT {most + 1}"""
        found = rows(self._db, sql, {**self._bindings, **bindings})
        self.is_partial |= len(found) > most
        return [Span(*span) for span in found[:most]]

    def _among(self, chosen: str, most: int = 0, **bindings: object) -> list[Span]:
        return self._spans(f"({chosen}) {_FACT_SPANS}", f"{_HERE} AND {_STATED}", "chosen DESC", most, **bindings)

    def _ordinary(self, entities: list[str]) -> Iterator[list[Span]]:
        for where in (_USUAL, f"{_STATED} AND {_NO_RULE}"):
            for entity in entities:
                named = f"entity = :entity AND {_HERE} AND {where}"
                yield self._spans(f"slots {_SLOT_SPANS}", named, "attribute, project", entity=entity)
        for project in dict.fromkeys((self._project, self._bindings["shared"])):
            owned = f"project = :owner AND {_STATED} AND {_NO_RULE}"
            yield self._spans(f"slots {_SLOT_SPANS}", owned, "slots.id DESC", owner=project)

    def facts(self, entities: list[str], since: int | None) -> list[Span]:
        """These entities' facts and the newest, the rules, the doubted, and those recorded after `since`."""
        if self._reviewed:
            return self._among("SELECT DISTINCT fact AS chosen FROM marks WHERE reviewed", self._most + _RULES_MAX)
        found: dict[Span, None] = {}
        for spans in self._ordinary(entities):
            found |= dict.fromkeys(spans)
            if len(found) > self._most:
                self.is_partial = True
                break
        chosen = list(found)[: self._most]
        for prefix in RULE_PREFIXES:
            source = f"slots INDEXED BY slots_by_attribute {_SLOT_SPANS}"
            chosen += self._spans(source, f"attribute GLOB '{prefix}*' AND {_HERE}", "slots.id DESC", _RULES_MAX)
        for doubted in (_DISPUTED, _FOUND_STALE):
            chosen += self._among(doubted, self._most // 4)
        if since is not None:
            oldest = f"SELECT min(id) FROM (SELECT id FROM facts ORDER BY id DESC LIMIT {_NEWEST})"
            newest = f"id >= ({oldest}) AND asserted_at > :since"
            chosen += self._among(f"SELECT id AS chosen FROM facts WHERE {newest}", self._most // 4, since=since)
        return list(dict.fromkeys(chosen))

    def _versions(self, source: str, where: str, order: str, most: int, **bindings: object) -> list[Version]:
        sql = f"SELECT v.position FROM {source} WHERE {where} AND {self._notes} ORDER BY {order} LIMIT {most + 1}"
        found = column(self._db, sql, {**self._bindings, **bindings})
        self.is_partial |= len(found) > most
        return [version_at(self._db, position) for position in found[:most]]

    def pinned(self) -> list[Version]:
        tagged = """instr(document, '"pinned"') AND 'pinned' IN (SELECT value FROM json_each(document, '$.tags'))"""
        return self._versions(
            "versions v", f"project IN (:project, :shared) AND {tagged}", "+at DESC, position DESC", self._most // 2
        )

    def last_conversation(self, actor: str, session: str) -> Version | None:
        """A digest. A subagent's conversation is not the person's."""
        sql = f"""SELECT position, thread FROM versions v
                  WHERE project = :project AND thread IS NOT NULL AND instr(document, '"type":"digest"')
                  AND document ->> 'type' = 'digest' AND document ->> 'actor' = :actor
                  AND document ->> '$.metadata.parent' IS NULL AND {_TEAMS} ORDER BY at DESC, position DESC"""
        with closing(self._db.execute(sql, {**self._bindings, "actor": actor})) as found:
            for position, thread in found:
                # A thread is `client:ID`, and a session may have the ID alone.
                if thread.rpartition(":")[2] != session.rpartition(":")[2]:
                    return version_at(self._db, position)
        return None

    def since(self, at: int, of_type: str) -> list[Version]:
        newest = f"SELECT position AS chosen FROM versions WHERE at > :since ORDER BY at DESC LIMIT {_NEWEST}"
        source = f"({newest}) CROSS JOIN versions v ON position = chosen"
        typed = f"""{_HERE} AND instr(document, '"type":"{of_type}"') AND document ->> 'type' = '{of_type}'"""
        return self._versions(source, typed, "at DESC, position DESC", self._most // 4, since=at)

    def proven(self) -> list[Version]:
        """Other projects' notes that use has made procedural. A tier that was merely given proves nothing."""
        earned = f"SELECT item, max(id) AS latest FROM grades WHERE earned = {PROCEDURAL} GROUP BY item"
        source = f"({earned}) CROSS JOIN versions v ON position = item"
        where = f"(project != :project OR project = '') AND {TIER} = {PROCEDURAL}"
        return self._versions(source, where, "latest DESC", self._most // 8)
