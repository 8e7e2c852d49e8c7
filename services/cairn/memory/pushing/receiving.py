"""Decide `push`. Each item lands or is refused by itself, and none changes what the team wrote."""

from collections.abc import Callable
from typing import Any

from cairn.contract.errors import Rejected
from cairn.contract.names import fact_id, item_id
from cairn.contract.team.pushing import Item, Landing, MarkItem, Push, Pushed
from cairn.memory.pushing.arrival import Arrival, Outcome
from cairn.memory.pushing.facts import land_confirmation, land_fact, mark_fact
from cairn.memory.pushing.links import land_link
from cairn.memory.pushing.notes import end_note, land_note
from cairn.memory.pushing.tables import Landed
from cairn.memory.tiers.demoting import demote
from cairn.memory.writing import Writing


def _demote(arrival: Arrival, item: MarkItem, target: int) -> Outcome:
    try:
        demote(arrival.writing, arrival.step("demote", id=item_id(target), reason=item["reason"]))
    except Rejected as rejection:
        if rejection.code != "not-live":
            raise
        return Outcome("same", Landed(target))
    return Outcome("added", Landed(target))


def _land_mark(arrival: Arrival, item: MarkItem) -> Outcome:
    if not (target := arrival.target(item["of"])):
        return Outcome("same")
    if not arrival.owns(target):
        return Outcome("kept", Landed(target))
    if item["mark"] == "demoted":
        return _demote(arrival, item, target)
    return mark_fact(arrival, item, target) if target > 0 else end_note(arrival, item, -target)


_LANDERS: dict[str, Callable[[Arrival, Any], Outcome]] = {
    "fact": land_fact,
    "note": land_note,
    "link": land_link,
    "confirm": land_confirmation,
    "mark": _land_mark,
}


def _land(arrival: Arrival, item: Item) -> Landing:
    origin = item["origin"]
    if before := arrival.landed(origin):
        outcome = Outcome("known", before)
    else:
        try:
            with arrival.writing.revocable():
                outcome = _LANDERS[item["kind"]](arrival, item)
        except Rejected as rejection:
            if rejection.code != "purged":
                return {"origin": origin, "outcome": "refused", "message": rejection.message}
            outcome = Outcome("kept")
        # What happened to something that has not arrived is wanted again, along with it.
        if item["kind"] not in ("confirm", "mark") or arrival.landed(str(item.get("of"))):
            arrival.origins[origin] = outcome.landed
    landing: Landing = {"origin": origin, "outcome": outcome.name}
    if outcome.landed.target:
        landing["id"] = item_id(outcome.landed.target)
    if outcome.disputes:
        landing["disputes"] = list(map(fact_id, outcome.disputes))
    return landing


def push(writing: Writing, request: Push) -> Pushed:
    arrival = Arrival(writing)
    landings = [_land(arrival, item) for item in request.get("items", ())]
    if arrival.origins:
        origins = {origin: list(landed) for origin, landed in arrival.origins.items()}
        writing.append("pushed", {"origins": origins}, {"project": arrival.project, "sessions": [arrival.session]})
    return {
        "kind": "pushed",
        "session": arrival.session,
        "dryRun": bool(request.get("dryRun")),
        "wanted": [origin for origin in request.get("offer", ()) if not arrival.landed(origin)],
        "landings": landings,
    }
