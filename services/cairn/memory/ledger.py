"""One workspace's store, open for writing: groups of requests in, durable answers out."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import apsw
import orjson

from cairn.contract.caller import DEFAULT_WORKSPACE, INDEXER, WRITER, Answer, Caller
from cairn.contract.citing import adopt_captures
from cairn.contract.digests import request_digest
from cairn.contract.errors import Rejected, StoreError, bug, key_reused, unavailable
from cairn.contract.scope import project_of
from cairn.contract.times import FOREVER, now_ms
from cairn.memory import projections
from cairn.memory.erasure.purging import purge
from cairn.memory.erasure.scrubbing import Scrubber
from cairn.memory.evidence.recording import record
from cairn.memory.facts.amending import confirm, end, retract
from cairn.memory.facts.asserting import assert_fact
from cairn.memory.graph.annotating import with_relations
from cairn.memory.graph.correcting import feedback
from cairn.memory.graph.defining import define
from cairn.memory.graph.extending import extend
from cairn.memory.graph.linking import link, unlink
from cairn.memory.graph.merging import merge
from cairn.memory.graph.repairing import repaired
from cairn.memory.graph.reviewing import review
from cairn.memory.lessons import recording
from cairn.memory.maintenance import open_current
from cairn.memory.notes.deciding import forget, remember, revise
from cairn.memory.pushing.receiving import push
from cairn.memory.search import passages, vectors, word_index
from cairn.memory.sources.ingesting import ingest
from cairn.memory.tiers import promoting
from cairn.memory.tiers.demoting import demote
from cairn.memory.tiers.promoting import Use
from cairn.memory.tiers.tidying import sweep
from cairn.memory.undo import undo
from cairn.memory.writing import Writing
from cairn.store import database, log, receipts
from cairn.store.activity import Activity
from cairn.store.checkpoints import Checkpoints
from cairn.store.database import Database
from cairn.store.paths import StorePaths
from cairn.store.receipts import Receipt

logger = logging.getLogger(__name__)

_RECHECK_MS = 10_000
# For so long after a purge, vectors may arrive that were made of its text.
_IN_FLIGHT_MS = 600_000


class Job(NamedTuple):
    caller: Caller
    request: Mapping[str, Any]  # already parsed
    digest: str  # in hex; worked out by the door, because the writer's time is scarcer

    @classmethod
    def of(cls, caller: Caller, request: Mapping[str, Any]) -> "Job":
        return cls(caller, request, request_digest(request).hex())


class _Bug(Exception):
    """One request raised something that is neither a rejection nor a storage error."""

    def __init__(self, index: int) -> None:
        self.index = index


def _batch(writing: Writing, request: Mapping[str, Any]) -> dict[str, Any]:
    responses = []
    with writing.revocable():
        for index, step in enumerate(request["requests"]):
            try:
                responses.append(HANDLERS[step["kind"]](writing, step))
            except Rejected as rejection:
                rejection.index = index
                raise
    return {"kind": "batched", "responses": responses}


HANDLERS: dict[str, Callable[[Writing, Any], Any]] = {
    "assert": assert_fact,
    "retract": repaired(retract),
    "end": repaired(end),
    "confirm": confirm,
    "remember": with_relations(remember),
    "revise": revise,
    "forget": forget,
    "record": record,
    "demote": demote,
    "sweep": sweep,
    "define": define,
    "link": link,
    "unlink": unlink,
    "merge": merge,
    "extend": extend,
    "review": review,
    "feedback": feedback,
    "undo": repaired(undo),
    "batch": _batch,
    "ingest": ingest,
    "purge": purge,
    "push": push,
}


def _answer(writing: Writing, digest: bytes) -> Answer:
    request, head = writing.request, writing.head
    handler = HANDLERS[request["kind"]]
    adopt_captures(request)
    if request.get("dryRun"):
        with writing.revocable(keep=False):
            try:
                return Answer(orjson.dumps(handler(writing, request)))
            except Rejected as rejection:
                return Answer.refusing(rejection)

    project, key = project_of(request) or "", request["idempotencyKey"]
    if earlier := receipts.find(writing.db, project, key):
        if earlier.is_for(digest):
            return Answer(earlier.response.encode(), replayed=True)
        return Answer.refusing(key_reused(key))
    try:
        answer = Answer(orjson.dumps(handler(writing, request)))
    except Rejected as rejection:
        assert writing.head == head, "a handler appended before it rejected"
        answer = Answer.refusing(rejection)
    # Only answers with status 200 depend on the store; the others leave the key free for a corrected request.
    if answer.status == 200:
        digest = receipts.ANY_REQUEST if writing.quotes_purged else digest
        receipts.insert(writing.db, Receipt(project, key, digest, writing.head.position, answer.body.decode()))
    return answer


class Ledger:
    """The caller holds the writer lock."""

    def __init__(self, paths: StorePaths, workspace: str = DEFAULT_WORKSPACE, clock: Callable[[], int] = now_ms):
        self.path: Path = paths.database(workspace)
        self._db: Database = open_current(self.path)
        try:
            with database.translated(self.path):
                for table in projections.TABLES:
                    database.row(self._db, f"SELECT 1 FROM {table} LIMIT 1")
                word_index.places(self._db, "", None)
        except StoreError:
            self._db.close()
            raise
        self._identity = database.identity(self.path)
        self._clock = clock
        self._checkpoints = Checkpoints(self._db, self.path)
        self.activity = Activity(paths.activity(workspace))
        # Why the last write failed, until one succeeds.
        self.problem: str | None = None
        self._recheck_at = FOREVER
        self._scrubber = Scrubber(paths, workspace)
        with database.translated(self.path):
            self._scrubber.run(self._db, patience=0)

    @property
    def _is_gone(self) -> bool:
        return database.identity(self.path) != self._identity

    def commit(self, jobs: list[Job]) -> list[Answer]:
        """One transaction and one sync for all. A storage error fails them all; a bug fails only its own."""
        failed: dict[int, Answer] = {}
        while True:
            try:
                answers = self._attempt(jobs, failed)
                return [
                    self._scrubbed(answer) if job.request["kind"] == "purge" else answer
                    for job, answer in zip(jobs, answers, strict=True)
                ]
            except _Bug as failure:
                logger.exception("A %s request failed", jobs[failure.index].request.get("kind"))
                failed[failure.index] = Answer.refusing(bug())
            except (apsw.Error, StoreError) as error:
                problem = str(database.store_error(self.path, error) if isinstance(error, apsw.Error) else error)
                if problem != self.problem:
                    logger.error("Cannot write: %s", problem)
                self.problem = problem
                # Damage does not pass, as a lock or a full disk may.
                is_passing = isinstance(error, apsw.BusyError | apsw.FullError | apsw.IOError)
                self._recheck_at = self._clock() + _RECHECK_MS if is_passing else FOREVER
                return [Answer.refusing(unavailable(problem))] * len(jobs)

    def _scrubbed(self, answer: Answer) -> Answer:
        if (response := orjson.loads(answer.body))["kind"] != "purged":
            return answer
        return answer._replace(body=orjson.dumps(response | {"pending": self._scrubber.run(self._db)}))

    def _attempt(self, jobs: list[Job], failed: dict[int, Answer]) -> list[Answer]:
        answers = []
        with database.transaction(self._db):
            if self._is_gone:
                raise StoreError(f"{self.path} was deleted or replaced while the writer had it open.")
            head = before = log.head(self._db)
            now, indexed = max(self._clock(), head.at + 1), passages.last_id(self._db)
            for index, job in enumerate(jobs):
                writing = Writing(self._db, self.activity, now, head, job.caller, job.request)
                try:
                    answers.append(failed.get(index) or _answer(writing, bytes.fromhex(job.digest)))
                except (apsw.ConstraintError, apsw.SQLError) as error:
                    raise _Bug(index) from error
                except apsw.Error:
                    raise
                except Exception as error:
                    raise _Bug(index) from error
                if job.request["kind"] == "purge" and writing.head != head:
                    indexed = passages.last_id(self._db)  # it has made the index anew
                head = writing.head
            word_index.index_after(self._db, indexed)
        if head != before:
            self.problem = None
        return answers

    def store_vectors(self, model: str, made: list[tuple[bytes, bytes]]) -> None:
        with database.translated(self.path), database.transaction(self._db):
            if (last := log.last_purge(self._db)) and self._clock() < log.time_of(self._db, last) + _IN_FLIGHT_MS:
                made = vectors.still_needed(self._db, made)
            vectors.store(self._db, model, made)

    @contextmanager
    def _unrequested(self, caller: Caller) -> Iterator[Writing]:
        with database.translated(self.path), database.transaction(self._db):
            head = log.head(self._db)
            yield Writing(self._db, self.activity, max(self._clock(), head.at + 1), head, caller, {})

    def store_mined(self, mined: recording.Mined) -> None:
        with self._unrequested(INDEXER) as writing:
            recording.record(writing, mined)

    def store_reads(self, shown: Sequence[Use], lost: int, used: Sequence[Use]) -> None:
        """The log is touched only when a note has earned a tier. Storing the same reads again is harmless."""
        with database.translated(self.path):
            now, used = max(self._clock(), log.head(self._db).at), promoting.impartial(self._db, used)
            self.activity.record(shown, lost, now, used)
            promotions = promoting.due(self._db, self.activity.uses(), used, now)
        if promotions:
            with self._unrequested(WRITER) as writing:
                for promotion in promotions:
                    promoting.promote(writing, promotion)

    def tend(self) -> None:
        """Upkeep between groups, once their answers are out."""
        self._checkpoints.run_if_due()

    def recheck(self) -> None:
        """Find out whether a failure has passed, so that health recovers without waiting for the next write."""
        if self.activity.problem:
            self.activity.record([], 0, self._clock(), [])
        if self.problem and self._clock() >= self._recheck_at:
            self._recheck_at = self._clock() + _RECHECK_MS
            with suppress(apsw.Error):
                with database.transaction(self._db):
                    self._db.pragma("user_version", self._db.pragma("user_version"))
                self.problem = None

    def close(self) -> None:
        self._scrubber.close()
        self.activity.close()
        self._checkpoints.close()
        if not self._is_gone:
            self._checkpoints.run()
        self._db.close()
