"""The typed Python client."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from cairn.client.target import Remote, Target, find_target, variable
from cairn.client.transport import Dropped, Transport
from cairn.contract.errors import Rejected, invalid
from cairn.contract.scope import with_context
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.contract import responses
    from cairn.contract.facts import Draft, Evidence, Provenance
    from cairn.contract.lessons import LessonList, LessonType
    from cairn.contract.notes import Filter, Mode, NoteChanges, NoteDraft
    from cairn.contract.requests import OnConflict, Query, Step
    from cairn.contract.sources import CursorList, Ingested, SourceList

When = str | date

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0


def random_name(prefix: str, size: int = 12) -> str:
    return f"{prefix}-{os.urandom(size).hex()}"


def _plain(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def _encode(request: Mapping[str, Any]) -> bytes:
    try:
        text = json.dumps(request, ensure_ascii=False, separators=(",", ":"), default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise invalid("body", str(error)) from None
    # A lone surrogate travels as its JSON escape, and the server names the field that holds it.
    return text.encode(errors="backslashreplace")


class Client:
    """Talks to one Cairn server. Safe to share between threads.

    `target` is a server's URL or a store's folder; by default it is found as the command line finds it.
    A dropped connection or `unavailable` is retried with the same key for up to `retry_seconds`.
    Every method but `request` raises `Rejected` for a rejection.
    """

    def __init__(
        self,
        target: str | os.PathLike[str] | Target | None = None,
        *,
        token: str | None = None,
        project: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        timeout: float = 60,
        retry_seconds: float = 5,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        if target is None:
            target = find_target()
        elif isinstance(target, str) and "://" in target:
            target = Remote(target, variable("CAIRN_TOKEN"))
        elif not isinstance(target, Remote | StorePaths):
            target = StorePaths.in_home(os.fspath(target))
        self.target: Target = target._replace(token=token) if token and isinstance(target, Remote) else target
        self.project = project
        self._named_session = session or variable("CAIRN_SESSION")
        self.session = self._named_session or random_name(agent or "python", 4)
        self.agent = agent
        self._retry_seconds = retry_seconds
        self._transport = Transport(self.target, timeout, headers or {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def request(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Send any request of the contract and return its response, a rejection included."""
        # Reads are recorded by session, which tells nobody anything when its name was made up here.
        session = self.session if "idempotencyKey" in request else self._named_session
        context = {"project": self.project, "session": session, "agent": self.agent}
        try:
            body = _encode(with_context(request, {name: value for name, value in context.items() if value}))
        except Rejected as rejection:
            return rejection.response()
        deadline, pause = time.monotonic() + self._retry_seconds, _FIRST_PAUSE_SECONDS
        while True:
            try:
                response = self._transport.exchange("POST", "/api/cairn", body)
                is_final = response["kind"] != "rejected" or response["error"]["code"] != "unavailable"
                if is_final or time.monotonic() + pause > deadline:
                    return response
            except Dropped:
                if time.monotonic() + pause > deadline:
                    raise
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _ask(self, kind: str, **fields: Any) -> Any:
        response = self.request({"kind": kind, **{name: value for name, value in fields.items() if value is not None}})
        if response["kind"] == "rejected":
            raise Rejected.from_response(response)
        return response

    def _write(self, kind: str, key: str | None, **fields: Any) -> Any:
        key = random_name("key") if key is None else key
        try:
            return self._ask(kind, idempotencyKey=key, **fields)
        except Rejected as rejection:
            if rejection.code == "unavailable":
                rejection.remedy["idempotencyKey"] = key
            raise
        except Dropped as error:
            raise Dropped(f"{error} If the write arrived, sending it again with key {key} is harmless.") from None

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

    def remember(self, note: NoteDraft, *, key: str | None = None) -> responses.Remembered:
        return cast("responses.Remembered", self._write("remember", key, note=note))

    def revise(
        self, note_id: str, changes: NoteChanges, *, if_version: int | None = None, key: str | None = None
    ) -> responses.Revised:
        return cast("responses.Revised", self._write("revise", key, noteId=note_id, note=changes, ifVersion=if_version))

    def forget(self, note_id: str, reason: str, *, key: str | None = None) -> responses.Forgotten:
        return cast("responses.Forgotten", self._write("forget", key, noteId=note_id, reason=reason))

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
    ) -> Iterator[responses.Belief]:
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
        valid_at: When | None = None,
        known_at: When | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> responses.Found:
        how = {"mode": mode, "rerank": rerank, "groupBy": group_by, "filter": filter, "budget": budget}
        page = {"validAt": valid_at, "knownAt": known_at, "limit": limit, "cursor": cursor}
        return cast("responses.Found", self._ask("search", query=query, **how, **page))

    def read(self, item_id: str, *, version: int | None = None, cursor: str | None = None) -> responses.Content:
        return cast("responses.Content", self._ask("read", id=item_id, version=version, cursor=cursor))

    def recent(
        self, filter: Filter | None = None, *, limit: int | None = None, cursor: str | None = None
    ) -> responses.Listed:
        return cast("responses.Listed", self._ask("recent", filter=filter, limit=limit, cursor=cursor))

    def lessons(
        self,
        query: str | None = None,
        *,
        type: LessonType | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> LessonList:
        return cast("LessonList", self._ask("lessons", query=query, type=type, limit=limit, cursor=cursor))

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

    def stats(self) -> responses.StatsReport:
        return cast("responses.StatsReport", self._ask("stats"))

    def health(self) -> responses.HealthReport:
        return cast("responses.HealthReport", self._ask("health"))
