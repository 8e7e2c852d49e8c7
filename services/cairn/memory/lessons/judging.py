"""Decide `review` for a proposed rule. Its judgements are in `reviews`, under the negative of its number."""

from typing import Any

from cairn.contract.errors import Rejected, invalid
from cairn.contract.names import lesson_number
from cairn.contract.review import ProposalStatus, Reviewed, ReviewStep
from cairn.memory.voids import void_sql
from cairn.memory.writing import Writing
from cairn.store.database import Database, column, row
from cairn.store.log import events_at


def judgements(db: Database, lesson: int, known: int) -> list[ProposalStatus]:
    """Oldest first, without those that were taken back."""
    sql = f"SELECT position FROM reviews r WHERE proposal = :id AND NOT {void_sql('r.position')} ORDER BY position"
    standing: list[ProposalStatus] = []
    for event in events_at(db, column(db, sql, {"id": -lesson, "known": known})):
        if event.at <= known:
            standing = standing[:-1] if event.body["decision"] == "undo" else [*standing, event.refs["status"]]
    return standing


def _existing(db: Database, name: str) -> tuple[int, str]:
    number = lesson_number(name)
    found = row(db, "SELECT project FROM lessons WHERE id = ? AND type = 'rule' AND document NOT NULL", (number,))
    if not (number and found):
        raise Rejected("unknown-proposal", f"id: there is no proposed rule {name!r}. `lessons` lists them.")
    return number, found[0]


def review_rule(writing: Writing, step: ReviewStep) -> Reviewed:
    for field in ("from", "to", "evidence"):
        if field in step:
            raise invalid(field, "goes only with a proposed relation")
    number, project = _existing(writing.db, step["id"])
    history: list[ProposalStatus] = ["open", *judgements(writing.db, number, writing.now)]
    before = history[-1]
    after: ProposalStatus = "confirmed" if step["decision"] == "confirm" else "rejected"
    if step["decision"] == "undo":
        if before == "open":
            raise Rejected("not-live", f"decision: {step['id']} has no decision to undo.", current=None)
        after = history[-2]
    if after != before:
        body: dict[str, Any] = {name: step.get(name) for name in ("decision", "reason") if name in step}
        refs = {"lesson": number, "status": after}
        writing.append("reviewed", refs, {**body, "project": project or None, "sessions": writing.sessions(step)})
    return {
        "kind": "reviewed",
        "id": step["id"],
        "before": before,
        "after": after,
        "relation": None,
        "inverse": 0,
        "derived": 0,
        "notices": [f"It was {before} already."] if after == before else [],
    }
