"""One run of `cairn learn`: plan, then write in batches under the client's session."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cairn.checkout.connection import CheckoutClient
from cairn.contract import limits
from cairn.contract.errors import CairnError, Rejected
from cairn.contract.names import repository_entity
from cairn.ingest.learning.planning import PROVENANCE, Change, Planner, says
from cairn.ingest.learning.wanted import RULES_MAX, wanted_in

if TYPE_CHECKING:
    from cairn.contract.facts import Draft
    from cairn.contract.requests import Step

WRITES = ("added", "superseded", "confirmed", "ended")
# Capturing the evidence adds its text to the request again.
_BATCH_BYTES = limits.BODY_BYTES_MAX // 8


@dataclass
class Learnt:
    entity: str
    changes: list[Change]
    problems: list[str]
    notices: list[str] = field(default_factory=list)


def _step(change: Change) -> Step:
    action, slot, claim, held = change
    if claim is None:
        assert held
        return {"kind": "end", "factId": held["id"], "reason": "The repository's files no longer say so."}
    if held and action == "confirmed":
        return {"kind": "confirm", "factId": held["id"], "provenance": PROVENANCE, "evidence": claim.evidence}
    draft: Draft = {
        "entity": slot.entity,
        "attribute": slot.attribute,
        "value": {"kind": "text", "text": claim.value},
        "provenance": PROVENANCE,
        "validity": {"kind": "until-superseded"},
        "evidence": claim.evidence,
    }
    # Either is refused if somebody has written there since the plan was made.
    if held:
        return {"kind": "assert", "onConflict": "supersede", "ifCurrent": held["id"], "draft": draft}
    return {"kind": "assert", "onConflict": "fail", "draft": draft}


def _send(client: CheckoutClient, learnt: Learnt, places: list[int]) -> None:
    """A step that is refused is reported, and the rest are sent again."""
    while places:
        try:
            response: Any = client.batch([_step(learnt.changes[place]) for place in places])
        except Rejected as rejection:
            # The screen for credentials names the step only in its message.
            named = re.match(r"requests\[(\d+)\]", rejection.message)
            if (index := int(named[1]) if named else rejection.index) is None:
                raise
            change = learnt.changes[place := places.pop(index)]
            if rejection.code == "conflict" and change.claim and (current := rejection.remedy.get("current")):
                agrees = says(current, change.claim)
                learnt.changes[place] = change._replace(action="unchanged" if agrees else "differs", held=current)
            elif rejection.code == "purged":
                learnt.changes[place] = change._replace(action="kept")
                learnt.notices.append(f"{' '.join(change.slot)} was purged, and is not learnt again.")
            else:
                learnt.changes[place] = change._replace(action="kept")
                learnt.problems.append(f"{' '.join(change.slot)} was refused: {rejection.message}")
        else:
            learnt.notices += response.get("notices", [])
            return


def _write(client: CheckoutClient, learnt: Learnt) -> None:
    places, size = list[int](), 0
    for place, change in enumerate(learnt.changes):
        if change.action in WRITES:
            places.append(place)
            size += len(json.dumps(change.claim))
        if len(places) == limits.BATCH_REQUESTS_MAX or size > _BATCH_BYTES:
            _send(client, learnt, places)
            places, size = [], 0
    _send(client, learnt, places)


def learn(client: CheckoutClient, *, dry_run: bool = False) -> Learnt:
    if not client.project:
        raise CairnError(
            f"{client.root} has no git remote or commit, so its facts would belong to no project. "
            "Make a commit, or name the project in CAIRN_PROJECT."
        )
    entity = repository_entity(client.project)
    wanted = wanted_in(client.root, entity)
    learnt = Learnt(entity, list(Planner(client, entity, wanted).changes()), wanted.problems)
    if omitted := sum(change.action == "omitted" for change in learnt.changes):
        learnt.notices.append(f"At most {RULES_MAX} rules are stored, so the last {omitted:,} were left out.")
    if wanted.broken:
        learnt.notices.append(f"Rules that name something that is gone: {len(wanted.broken):,}. See `cairn check`.")
    if not dry_run:
        _write(client, learnt)
    return learnt
