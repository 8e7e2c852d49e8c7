"""Send a project's local history to a team's server, in bounded requests."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from cairn.client.bulk import batches
from cairn.client.client import Client
from cairn.contract.errors import Rejected
from cairn.contract.limits import PUSH_ITEMS_MAX, PUSH_OFFER_MAX
from cairn.contract.team.pushing import Landing
from cairn.memory.pushing.packing import Packing, Parcel

_REQUEST_BYTES = 1 << 20
_COUNTED_AS = {"fact": "facts", "link": "relations", "note": "notes"}
COUNTS = ("facts", "notes", "relations", "history", "same")


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    # Each is {id, teamId, ...}: an id in this store, and what it met in the team's.
    disputes: list[dict[str, Any]] = field(default_factory=list)
    kept: dict[str, str | None] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    aged: list[str] = field(default_factory=list)

    def add(self, parcel: Parcel, landing: Landing, is_dry: bool) -> None:
        outcome, kind = landing["outcome"], parcel.item["kind"]
        counted_as = _COUNTED_AS.get(kind, "history") if parcel.is_live else "history"
        # A dry run keeps nothing between its requests, so the server cannot find what an earlier one held.
        if is_dry and (
            (outcome == "same" and "id" not in landing) or landing.get("message", "").endswith("has not been pushed")
        ):
            outcome = "added"
        if outcome == "added":
            self.counts[counted_as] += 1
            self.aged += [parcel.name] * parcel.is_aged
        elif outcome == "same":
            self.counts["same"] += counted_as != "history"
        elif outcome == "kept" and (parcel.is_live or kind == "mark"):
            self.kept[parcel.name] = landing.get("id")
        elif outcome == "refused":
            self.refused[parcel.name] = landing.get("message", "")
        if parcel.is_live and "disputes" in landing:
            team_id = None if is_dry else landing.get("id")
            self.disputes.append({"id": parcel.name, "teamId": team_id, "disputes": landing["disputes"]})


def _wanted(client: Client, origins: list[str]) -> set[str]:
    """Asked even with nothing to offer, so that a server that would refuse the push says so."""
    starts = range(0, len(origins) or 1, PUSH_OFFER_MAX)
    answers = (client.push(offer=origins[start : start + PUSH_OFFER_MAX], dry_run=True) for start in starts)
    return {origin for answer in answers for origin in answer["wanted"]}


def _send(client: Client, parcels: list[Parcel], report: Report, is_dry: bool) -> None:
    """An item that the door refuses, such as one with a credential, must not hold up the rest."""
    while parcels:
        try:
            answer = client.push([parcel.item for parcel in parcels], dry_run=is_dry)  # type: ignore[misc]
        except Rejected as rejection:
            named = re.match(r"items\[(\d+)\]\.?(.*)", rejection.message, re.DOTALL)
            if not named or "upgrade" in rejection.remedy:
                raise
            report.refused[parcels.pop(int(named[1])).name] = named[2]
        else:
            for parcel, landing in zip(parcels, answer["landings"], strict=True):
                report.add(parcel, landing, is_dry)
            return


def push(client: Client, packing: Packing, report: Report, *, is_dry: bool) -> None:
    """The report holds what has landed, even if this raises."""
    wanted = packing.parcels(_wanted(client, packing.origins))
    for parcels in batches(wanted, lambda parcel: len(json.dumps(parcel.item)), PUSH_ITEMS_MAX, _REQUEST_BYTES):
        _send(client, parcels, report, is_dry)
