"""Decide `record`."""

from cairn.contract.checking import Record, Recorded
from cairn.contract.envelope import Verdict
from cairn.contract.errors import invalid
from cairn.memory.evidence.tables import recorded
from cairn.memory.facts.tables import confirmations, evidence_of, existing_fact
from cairn.memory.notes import tables as notes
from cairn.memory.writing import Writing


def _basis(writing: Writing, verdict: Verdict, field: str) -> int:
    db, name = writing.db, verdict["factId"]
    if name.startswith("n-"):
        last = notes.existing_note(db, name, f"{field}.factId")
        version = notes.visible(db, last.note, writing.now, writing.now) or last
        basis, evidence = version.position, version.fields["evidence"]
    else:
        stored = existing_fact(db, name, f"{field}.factId")
        confirmed = confirmations(db, stored.id, writing.now)
        basis, evidence = confirmed.citing_position or stored.position, evidence_of(db, stored, confirmed)
    if verdict["index"] >= len(evidence):
        raise invalid(f"{field}.index", f"is past the evidence of {name}, which has {len(evidence)}")
    return basis


def _said(verdict: Verdict) -> tuple[str, bool, str]:
    fails = verdict["status"] != "holds"
    return verdict["status"], fails and verdict.get("elsewhere", False), verdict.get("message", "") if fails else ""


def record(writing: Writing, request: Record) -> Recorded:
    """Only what differs from the last record is appended, so a check on every push does not grow the log."""
    verdicts, messages = [], []
    for place, verdict in enumerate(request["verdicts"]):
        basis, index = _basis(writing, verdict, f"verdicts[{place}]"), verdict["index"]
        last = recorded(writing.db, verdict["factId"], basis, index, writing.now, writing.now)
        if not last or _said(last) != _said(verdict):
            status, is_elsewhere, message = _said(verdict)
            verdicts.append((basis, index, status, is_elsewhere))
            messages.append(message)
    if verdicts:
        body = {"project": writing.project(request), "commit": request.get("commit"), "messages": messages}
        writing.append("checked", {"verdicts": verdicts}, body | {"sessions": writing.sessions(request)})
    return {"kind": "recorded", "changed": len(verdicts)}
