"""Answer `changes`: the log without its hashes."""

from cairn.contract.names import fact_id
from cairn.contract.requests import Changes
from cairn.contract.responses import Change, Changed
from cairn.contract.scope import project_of
from cairn.contract.times import format_time
from cairn.memory.facts.projection import fact_of
from cairn.memory.paging import Page, resync
from cairn.store import log
from cairn.store.database import Database
from cairn.store.log import Event


def public_view(event: Event) -> Change:
    refs, body = event.refs, event.body
    change: Change = {
        "position": event.position,
        "kind": event.type,
        "recordedAt": format_time(event.at),
        "actor": event.actor,
        "session": next(iter(body["sessions"]), None),
        "project": body["project"],
    }
    if "fact" in refs:
        change["factId"] = fact_id(refs["fact"])
    if "endsAt" in refs:
        change["at"] = format_time(refs["endsAt"])
    if event.type == "asserted":
        change["fact"] = fact_of(event)
    if event.type == "confirmed":
        change["provenance"], change["reviewed"] = body["provenance"], refs.get("reviewed", False)
        if "evidence" in body:
            change["evidence"] = body["evidence"]
    for name in ("agent", "reason", "undoneSession"):
        if name in body:
            change[name] = body[name]
    return change


def changes(db: Database, request: Changes, now: int) -> Changed:
    head, project = log.head(db), project_of(request)
    page = Page(request, head, now)
    position = page.after or request.get("since", 0)
    if position > head.position:
        raise resync("cursor" if page.after else "since")
    response: Changed = {"kind": "changed", "events": [], "position": position}
    for record in log.records(db, position):
        if record.at > page.moment.known:
            break
        event = record.event()
        if project is None or event.body["project"] in (project, None):
            if not page.admits(change := public_view(event)):
                response["nextCursor"] = page.cursor(response["position"])
                break
            response["events"].append(change)
        response["position"] = record.position
    return response
