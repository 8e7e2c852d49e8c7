"""A typed method for each kind of request."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, cast

if TYPE_CHECKING:
    from cairn.contract import graph, responses, stored, tiers
    from cairn.contract.briefing import Briefed
    from cairn.contract.checking import Recorded
    from cairn.contract.envelope import Verdict
    from cairn.contract.evidence import Evidence
    from cairn.contract.facts import Draft, Provenance
    from cairn.contract.lessons import LessonList, LessonType
    from cairn.contract.notes import Filter, Mode, NoteChanges, NoteDraft
    from cairn.contract.requests import OnConflict, Query, Step
    from cairn.contract.review import Corrected, Mistake, ProposalList, ProposalStatus, Reviewed
    from cairn.contract.sources import CursorList, Ingested, SourceList
    from cairn.contract.why import Explained

When = str | date


class Requests(ABC):
    @abstractmethod
    def _ask(self, kind: str, /, **fields: Any) -> Any:
        """Fields that are None are left out."""

    @abstractmethod
    def _write(self, kind: str, key: str | None, /, **fields: Any) -> Any: ...

    def assert_fact(
        self, draft: Draft, *, on_conflict: OnConflict, if_current: str | None = None, key: str | None = None
    ) -> responses.Asserted:
        response = self._write("assert", key, draft=draft, onConflict=on_conflict, ifCurrent=if_current)
        return cast("responses.Asserted", response)

    def retract(self, fact_id: str, reason: str, *, key: str | None = None) -> responses.Retracted:
        return cast("responses.Retracted", self._write("retract", key, factId=fact_id, reason=reason))

    def end(self, fact_id: str, reason: str, *, at: When | None = None, key: str | None = None) -> responses.Ended:
        return cast("responses.Ended", self._write("end", key, factId=fact_id, reason=reason, at=at))

    def confirm(
        self,
        fact_id: str,
        provenance: Provenance,
        *,
        evidence: Sequence[Evidence] | None = None,
        reviewed: bool | None = None,
        key: str | None = None,
    ) -> responses.Confirmed:
        fields = {"factId": fact_id, "provenance": provenance, "evidence": evidence, "reviewed": reviewed}
        return cast("responses.Confirmed", self._write("confirm", key, **fields))

    def remember(
        self, note: NoteDraft, *, relations: Sequence[graph.NoteRelation] | None = None, key: str | None = None
    ) -> responses.Remembered:
        return cast("responses.Remembered", self._write("remember", key, note=note, relations=relations))

    def revise(
        self,
        note_id: str,
        changes: NoteChanges,
        *,
        if_version: int | None = None,
        reason: str | None = None,
        key: str | None = None,
    ) -> responses.Revised:
        response = self._write("revise", key, noteId=note_id, note=changes, ifVersion=if_version, reason=reason)
        return cast("responses.Revised", response)

    def forget(
        self, note_id: str, reason: str, *, at: When | None = None, purge: bool | None = None, key: str | None = None
    ) -> responses.Forgotten:
        response = self._write("forget", key, noteId=note_id, reason=reason, at=at, purge=purge)
        return cast("responses.Forgotten", response)

    def batch(self, requests: Sequence[Step], *, key: str | None = None) -> responses.Batched:
        return cast("responses.Batched", self._write("batch", key, requests=list(requests)))

    def ingest(self, source: str, place: str, *, key: str | None = None, **fields: Any) -> Ingested:
        """The other fields are the request's, as the contract spells them."""
        return cast("Ingested", self._write("ingest", key, source=source, place=place, **fields))

    def undo(self, session: str, reason: str, *, dry_run: bool = False, key: str | None = None) -> responses.Undone:
        response = self._write("undo", key, session=session, reason=reason, dryRun=dry_run or None)
        return cast("responses.Undone", response)

    def recall(
        self,
        query: Query | None = None,
        *,
        valid_at: When | None = None,
        known_at: When | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> responses.Recalled:
        """One page; everything if there is no query."""
        fields = {"validAt": valid_at, "knownAt": known_at, "limit": limit, "cursor": cursor}
        return cast("responses.Recalled", self._ask("recall", query=query or {"kind": "all"}, **fields))

    def beliefs(
        self, query: Query | None = None, *, valid_at: When | None = None, known_at: When | None = None
    ) -> Iterator[stored.Belief]:
        """Every page of a recall, all read at the first one's times."""
        page = self.recall(query, valid_at=valid_at, known_at=known_at)
        yield from page["beliefs"]
        while "nextCursor" in page:
            page = self.recall(query, cursor=page["nextCursor"])
            yield from page["beliefs"]

    def search(
        self,
        query: str,
        *,
        mode: Mode | None = None,
        rerank: bool | None = None,
        group_by: Literal["note", "thread"] | None = None,
        filter: Filter | None = None,
        budget: int | None = None,
        hops: int | None = None,
        explain: bool | None = None,
        valid_at: When | None = None,
        known_at: When | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> responses.Found:
        how = {"mode": mode, "rerank": rerank, "groupBy": group_by, "filter": filter, "budget": budget}
        page = {"validAt": valid_at, "knownAt": known_at, "limit": limit, "cursor": cursor}
        return cast("responses.Found", self._ask("search", query=query, hops=hops, explain=explain, **how, **page))

    def brief(
        self,
        *,
        budget: int | None = None,
        folder: str | None = None,
        already_read: Sequence[str] | None = None,
        reviewed_only: bool | None = None,
        for_file: bool | None = None,
    ) -> Briefed:
        """`folder` and `already_read` are paths from the repository's root."""
        fields = {"budget": budget, "alreadyRead": already_read, "reviewedOnly": reviewed_only, "forFile": for_file}
        return cast("Briefed", self._ask("brief", **fields, context={"folder": folder} if folder else None))

    def read(
        self,
        item_id: str,
        *,
        version: int | None = None,
        render: bool | None = None,
        valid_at: When | None = None,
        known_at: When | None = None,
        cursor: str | None = None,
    ) -> responses.Content:
        page = {"validAt": valid_at, "knownAt": known_at, "cursor": cursor}
        return cast("responses.Content", self._ask("read", id=item_id, version=version, render=render, **page))

    def recent(
        self, filter: Filter | None = None, *, limit: int | None = None, cursor: str | None = None
    ) -> responses.Listed:
        return cast("responses.Listed", self._ask("recent", filter=filter, limit=limit, cursor=cursor))

    def lessons(
        self,
        query: str | None = None,
        *,
        type: LessonType | None = None,
        note_id: str | None = None,
        valid_at: When | None = None,
        known_at: When | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> LessonList:
        page = {"validAt": valid_at, "knownAt": known_at, "limit": limit, "cursor": cursor}
        return cast("LessonList", self._ask("lessons", query=query, type=type, noteId=note_id, **page))

    def sources(self, *, cursor: str | None = None) -> SourceList:
        return cast("SourceList", self._ask("sources", cursor=cursor))

    def cursors(self, source: str, place: str, *, cursor: str | None = None) -> CursorList:
        return cast("CursorList", self._ask("cursors", source=source, place=place, cursor=cursor))

    def history(
        self, entity: str, attribute: str | None = None, *, limit: int | None = None, cursor: str | None = None
    ) -> responses.HistoryPage:
        response = self._ask("history", entity=entity, attribute=attribute, limit=limit, cursor=cursor)
        return cast("responses.HistoryPage", response)

    def changes(
        self, since: int | None = None, *, limit: int | None = None, cursor: str | None = None
    ) -> responses.Changed:
        return cast("responses.Changed", self._ask("changes", since=since, limit=limit, cursor=cursor))

    def stats(self, *, detail: bool | None = None) -> responses.StatsReport:
        return cast("responses.StatsReport", self._ask("stats", detail=detail))

    def health(self) -> responses.HealthReport:
        return cast("responses.HealthReport", self._ask("health"))

    def schema(self) -> graph.SchemaReport:
        return cast("graph.SchemaReport", self._ask("schema"))

    def extend(self, extension: graph.Extension, *, key: str | None = None) -> graph.Extended:
        return cast("graph.Extended", self._write("extend", key, **extension))

    def define(
        self,
        name: str,
        of_class: str,
        *,
        aliases: Sequence[str] | None = None,
        drop_aliases: Sequence[str] | None = None,
        description: str | None = None,
        key: str | None = None,
    ) -> graph.Defined:
        fields = {"class": of_class, "aliases": aliases, "dropAliases": drop_aliases, "description": description}
        return cast("graph.Defined", self._write("define", key, name=name, **fields))

    def link(
        self,
        origin: str,
        type: str,
        target: str,
        provenance: Provenance,
        *,
        confidence: float | None = None,
        evidence: Sequence[Evidence] | None = None,
        on_conflict: Literal["supersede", "fail", "dispute"] | None = None,
        key: str | None = None,
    ) -> graph.Linked:
        ends = {"from": origin, "type": type, "to": target}
        grounds = {"provenance": provenance, "confidence": confidence, "evidence": evidence}
        return cast("graph.Linked", self._write("link", key, **ends, **grounds, onConflict=on_conflict))

    def unlink(
        self, origin: str, type: str, target: str, *, reason: str | None = None, key: str | None = None
    ) -> graph.Unlinked:
        ends = {"from": origin, "type": type, "to": target}
        return cast("graph.Unlinked", self._write("unlink", key, **ends, reason=reason))

    def merge(
        self,
        old: str,
        into: str,
        *,
        field: Literal["entity", "attribute"] | None = None,
        reason: str | None = None,
        key: str | None = None,
    ) -> graph.Merged:
        return cast("graph.Merged", self._write("merge", key, **{"from": old}, into=into, field=field, reason=reason))

    def entities(
        self,
        query: str | None = None,
        *,
        of_class: str | None = None,
        valid_at: When | None = None,
        known_at: When | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> graph.EntityList:
        fields = {"class": of_class, "validAt": valid_at, "knownAt": known_at, "limit": limit, "cursor": cursor}
        return cast("graph.EntityList", self._ask("entities", query=query, **fields))

    def related(
        self,
        node: str,
        *,
        hops: int | None = None,
        types: Sequence[str] | None = None,
        direction: graph.Direction | None = None,
        each: Literal["node", "relation"] | None = None,
        valid_at: When | None = None,
        known_at: When | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> graph.Neighbourhood:
        page = {"validAt": valid_at, "knownAt": known_at, "limit": limit, "cursor": cursor}
        response = self._ask("related", id=node, hops=hops, types=types, direction=direction, each=each, **page)
        return cast("graph.Neighbourhood", response)

    def proposals(
        self,
        status: ProposalStatus | None = None,
        *,
        note_id: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> ProposalList:
        response = self._ask("proposals", status=status, noteId=note_id, limit=limit, cursor=cursor)
        return cast("ProposalList", response)

    def feedback(
        self,
        error: Mistake,
        name: str,
        *,
        of_class: str | None = None,
        note_id: str | None = None,
        reason: str | None = None,
        key: str | None = None,
    ) -> Corrected:
        fields = {"error": error, "name": name, "class": of_class, "noteId": note_id, "reason": reason}
        return cast("Corrected", self._write("feedback", key, **fields))

    def review(
        self,
        proposal_id: str,
        decision: Literal["confirm", "reject", "undo"],
        *,
        origin: str | None = None,
        target: str | None = None,
        evidence: str | None = None,
        reason: str | None = None,
        key: str | None = None,
    ) -> Reviewed:
        fields = {"from": origin, "to": target, "evidence": evidence, "reason": reason}
        return cast("Reviewed", self._write("review", key, id=proposal_id, decision=decision, **fields))

    def demote(self, item_id: str, reason: str, *, key: str | None = None) -> tiers.Demoted:
        return cast("tiers.Demoted", self._write("demote", key, id=item_id, reason=reason))

    def tidy(
        self,
        why: Sequence[tiers.Why] | None = None,
        *,
        days: int | None = None,
        filter: Filter | None = None,
        actor: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> tiers.TidyList:
        response = self._ask("tidy", why=why, days=days, filter=filter, actor=actor, limit=limit, cursor=cursor)
        return cast("tiers.TidyList", response)

    def sweep(
        self,
        items: Sequence[tiers.Clutter],
        *,
        days: int | None = None,
        session: str | None = None,
        key: str | None = None,
    ) -> tiers.Swept:
        return cast("tiers.Swept", self._write("sweep", key, items=items, days=days, session=session))

    def purges(self, *, limit: int | None = None, cursor: str | None = None) -> responses.PurgeList:
        return cast("responses.PurgeList", self._ask("purges", limit=limit, cursor=cursor))

    def record(self, verdicts: Sequence[Verdict], *, commit: str | None = None, key: str | None = None) -> Recorded:
        return cast("Recorded", self._write("record", key, verdicts=verdicts, commit=commit))

    def why(self, path: str, line: int | None = None) -> Explained:
        return cast("Explained", self._ask("why", path=path, line=line))
