"""Begin an empty store with another ledger's history, under that ledger's own ids, times and keys."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson

from cairn.contract.caller import Caller
from cairn.contract.facts import Draft
from cairn.contract.names import ALL_PROJECTS, fact_id
from cairn.memory import maintenance
from cairn.memory.facts.amending import retract
from cairn.memory.facts.asserting import adopt_fact
from cairn.memory.search import word_index
from cairn.memory.writing import Writing
from cairn.store import log, receipts
from cairn.store.activity import Activity
from cairn.store.database import Database
from cairn.store.paths import StorePaths
from cairn.store.receipts import Receipt


class OldRetraction(NamedTuple):
    at: int
    reason: str
    session: str


class OldFact(NamedTuple):
    """Within a slot, a higher number has no earlier time. Premises have lower numbers."""

    number: int
    at: int
    draft: Draft
    supersedes: int | None
    retraction: OldRetraction | None


class OldKey(NamedTuple):
    key: str
    # With no digest, no request matches it.
    digest: bytes = b""
    fact: int | None = None
    is_retraction: bool = False


def _write(writing: Writing, fact: OldFact, retraction: OldRetraction | None) -> Any:
    if retraction is None:
        return adopt_fact(writing, fact.draft, fact.number, fact.supersedes)
    name = fact_id(fact.number)
    return retract(
        writing, {"kind": "retract", "factId": name, "reason": retraction.reason, "session": retraction.session}
    )


def _replay(db: Database, activity: Activity, facts: list[OldFact]) -> dict[tuple[int | None, bool], tuple[int, Any]]:
    """In the order of their times, which a log needs. Returns each write's position and response."""
    writes = [(fact.at, fact.number, False, fact) for fact in facts]
    writes += [(fact.retraction.at, fact.number, True, fact) for fact in facts if fact.retraction]
    writing = Writing(db, activity, 0, log.Head(), Caller(), {})
    answers: dict[tuple[int | None, bool], tuple[int, Any]] = {}
    for writing.now, number, is_retraction, fact in sorted(writes):
        response = _write(writing, fact, fact.retraction if is_retraction else None)
        answers[number, is_retraction] = writing.head.position, response
    return answers


def adopt(paths: StorePaths, facts: list[OldFact], keys: Iterable[OldKey]) -> int:
    """Needs the writer lock. All or nothing. Returns the number of keys."""
    by_key = {old.key: old for old in keys}
    with maintenance.filling(paths.main) as db:
        answers = _replay(db, Activity(paths.activity()), facts)
        word_index.recreate(db)
        for old in by_key.values():
            position, response = answers.get((old.fact, old.is_retraction), (0, {}))
            receipts.insert(db, Receipt(ALL_PROJECTS, old.key, old.digest, position, orjson.dumps(response).decode()))
    return len(by_key)
