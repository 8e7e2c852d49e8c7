"""The old idempotency keys. A stamp holds only a hash of its request, so the request is rebuilt from its response."""

from collections.abc import Iterator, Mapping
from typing import Any

from cairn.contract.digests import request_digest
from cairn.contract.errors import Rejected
from cairn.contract.names import fact_number
from cairn.contract.parse import parse_request
from cairn.contract.secrets import redact
from cairn.ingest.imports.report import Report
from cairn.ingest.imports.typescript.tables import Row
from cairn.memory.adopting import OldFact, OldKey

_OF_A_DRAFT = ("entity", "attribute", "value", "provenance", "validity")


def _requests(response: Mapping[str, Any]) -> tuple[str, list[dict[str, Any]]]:
    """The fact that it wrote or retracted, and each request that it may have answered, without the key."""
    if response["kind"] == "asserted":
        fact = response["fact"]
        # In an empty slot, `supersede` leaves the same trace as `fail`.
        choices = ["supersede"] if fact.get("supersedes") else ["supersede", "fail"]
        draft = {name: fact[name] for name in _OF_A_DRAFT}
        return fact["id"], [{"kind": "assert", "onConflict": choice, "draft": draft} for choice in choices]
    retraction = response["retraction"]
    fields = {name: retraction[name] for name in ("factId", "reason", "session")}
    return fields["factId"], [{"kind": "retract", **fields}]


def _replayable(key: str, response: Any, facts: Mapping[int | None, OldFact]) -> OldKey | None:
    try:
        name, requests = _requests(response)
        digest = b"".join(request_digest(parse_request({**each, "idempotencyKey": key})) for each in requests)
        fact = facts[fact_number(name)]
    except (LookupError, TypeError, AttributeError, Rejected):
        return None
    is_retraction = requests[0]["kind"] == "retract"
    return None if is_retraction and not fact.retraction else OldKey(key, digest, fact.number, is_retraction)


def _is_usable(key: str) -> bool:
    try:
        parse_request({"kind": "undo", "idempotencyKey": key, "session": "s", "reason": "r"})
    except Rejected:
        return False
    return True


def keys_of(stamps: list[Row], facts: list[OldFact], report: Report) -> Iterator[OldKey]:
    by_number: dict[int | None, OldFact] = {fact.number: fact for fact in facts}
    for key, body in stamps:
        if found := _replayable(key, body.get("response"), by_number):
            yield found
        elif _is_usable(key):
            cause = "Its request was rejected or is not valid here, so any request with it is an idempotency-conflict."
            report.notice(f"key {key}", cause)
            yield OldKey(key)
        else:
            report.notice(f"key {redact(key)}", "No request can have such a key here, so it was left out.")
