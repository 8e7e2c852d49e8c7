"""Answer `changes`: the log without its hashes."""

from cairn.contract.names import fact_id, lesson_id, note_id, proposal_id
from cairn.contract.requests import Changes
from cairn.contract.responses import Changed
from cairn.contract.scope import project_of
from cairn.contract.stored import Change
from cairn.contract.times import format_time
from cairn.memory.epochs import chain_position, public_position
from cairn.memory.erasure.showing import add_erasure
from cairn.memory.facts.projection import fact_of
from cairn.memory.notes.tables import version_at
from cairn.memory.paging import Page, resync
from cairn.memory.tiers.tables import graded
from cairn.store import log
from cairn.store.database import Database
from cairn.store.log import Event


def public_view(db: Database, event: Event) -> Change:
    refs, body = event.refs, event.body
    change: Change = {
        "position": public_position(db, event.position),
        "kind": event.type,
        "recordedAt": format_time(event.at),
        "actor": event.actor,
        "session": next(iter(body["sessions"]), None),
        "project": body["project"],
    }
    if "fact" in refs:
        change["factId"] = fact_id(refs["fact"])
    if "note" in refs:
        change["noteId"] = note_id(refs["note"])
    if "version" in refs:
        change["note"] = graded(db, version_at(db, event.position), event.at)
    if "tier" in refs:
        change["tier"] = refs["tier"]
    if "endsAt" in refs:
        change["at"] = format_time(refs["endsAt"])
    if event.type == "asserted":
        change["fact"] = fact_of(event)
    if event.type == "confirmed":
        change["provenance"], change["reviewed"] = body["provenance"], refs.get("reviewed", False)
        if "evidence" in body:
            change["evidence"] = body["evidence"]
    if event.type == "ingested":
        change["source"], change["place"] = body["source"], body["place"]
    if event.type == "merged":
        change["merge"] = {"from": body["from"], "into": body["into"]}
    if "anchor" in refs:
        change["noteId"] = note_id(refs["anchor"])
    if "proposal" in refs:
        change["proposalId"] = proposal_id(refs["proposal"])
    if "lesson" in refs:
        change["proposalId"] = lesson_id(refs["lesson"])
    for name in ("agent", "reason", "undoneSession", "extension", "lessons", "decision", "error", "name"):
        if name in body:
            change[name] = body[name]
    add_erasure(change, event)
    return change


def changes(db: Database, request: Changes, now: int) -> Changed:
    page = Page(request, db, now)
    position = page.after or chain_position(db, request.get("since", 0))
    if position is None or position > page.head.position:
        raise resync("since")
    events: list[Change] = []

    def up_to(position: int) -> Changed:
        return {"kind": "changed", "events": events, "position": public_position(db, position)}

    for record in log.records(db, position, project_of(request)):
        if record.at > page.moment.known:
            return up_to(position)
        if not page.admits(change := public_view(db, record.event())):
            return {**up_to(position), "nextCursor": page.cursor(position)}
        events.append(change)
        position = record.position
    return up_to(page.head.position)
