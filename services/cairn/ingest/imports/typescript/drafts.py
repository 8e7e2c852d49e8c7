"""An old fact as a draft that the contract accepts. The old tool checked less, and no fact is lost for that."""

import json
from collections.abc import Mapping
from typing import Any

from cairn.contract.errors import Rejected
from cairn.contract.facts import Draft, Provenance, Validity, Value
from cairn.contract.limits import PREMISES_MAX, STALE_AFTER_SECONDS_MAX
from cairn.contract.parse import Parser
from cairn.contract.secrets import safe_to_quote
from cairn.ingest.imports.cleaning import Cleaner

UNKNOWN = "(unknown)"
_VALUES: Parser[Value] = Parser(Value)
_PROVENANCES: Parser[Provenance] = Parser(Provenance)
_VALIDITIES: Parser[Validity] = Parser(Validity)
_TEXTS = ("text", "command")


def _written(given: Any) -> str:
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def or_unknown(given: Any, field: str, clean: Cleaner) -> str:
    if given is not None and (text := _written(given)).strip():
        return text
    clean.notice(f"It has no {field}, so that is {UNKNOWN!r}.")
    return UNKNOWN


def _cleaned(part: Any, clean: Cleaner, attribute: str = "") -> dict[str, Any]:
    fields = dict(part) if isinstance(part, dict) else {}
    for name, given in fields.items():
        if isinstance(given, str):
            fields[name] = clean.text(given, of=attribute) if name in _TEXTS else clean.name(given)
    return fields


def _value(given: Any, attribute: str, clean: Cleaner) -> Value:
    fields = _cleaned(given, clean, attribute)
    try:
        return _VALUES.parse(fields)
    except Rejected as rejection:
        clean.notice(f"Its value is not valid here ({rejection.message}), and is kept as text.")
        text = or_unknown(fields.get("at") or fields or given, "value", clean)
        return {"kind": "text", "text": clean.text(text, of=attribute)}


def _with_known_premises(fields: dict[str, Any], ids: Mapping[str, str], clean: Cleaner) -> dict[str, Any]:
    given = fields.pop("from", None)
    cited = list(map(_written, given)) if isinstance(given, list) else []
    known = [ids[name] for name in cited if name in ids]
    missing = ", ".join(safe_to_quote(name) for name in cited if name not in ids)
    if len(known) > PREMISES_MAX:
        clean.notice(f"It keeps the first {PREMISES_MAX} of its {len(known):,} premises.")
    if known:
        if missing:
            clean.notice(f"It cites what is no earlier fact ({missing}), and keeps its other premises.")
        return {**fields, "from": known[:PREMISES_MAX]}
    clean.notice(f"None of its premises is an earlier fact ({missing or 'it names none'}), so it is kept as told.")
    return {**fields, "kind": "told", "by": clean.name(f"an inference from missing premises {missing}".strip())}


def _provenance(given: Any, ids: Mapping[str, str], clean: Cleaner) -> Provenance:
    fields = _cleaned(given, clean)
    session = fields["session"] = clean.name(or_unknown(fields.get("session"), "session", clean))
    if fields.get("kind") == "inferred":
        fields = _with_known_premises(fields, ids, clean)
    try:
        return _PROVENANCES.parse(fields)
    except Rejected as rejection:
        clean.notice(f"Its provenance is not valid here ({rejection.message}), so it is told by {UNKNOWN!r}.")
        return {"kind": "told", "by": UNKNOWN, "session": session}


def _validity(given: Any, clean: Cleaner) -> Validity:
    fields = _cleaned(given, clean)
    seconds = fields.get("staleAfterSeconds")
    if isinstance(seconds, int | float) and (bounded := min(max(seconds, 0.001), STALE_AFTER_SECONDS_MAX)) != seconds:
        clean.notice(f"Its staleAfterSeconds is out of range, and is now {bounded:,}.")
        fields["staleAfterSeconds"] = bounded
    try:
        return _VALIDITIES.parse(fields)
    except Rejected as rejection:
        cause = rejection.message
    if fields.get("kind") == "expires":
        cause = f"expires.at is {safe_to_quote(at := _written(fields.get('at')))}"
        # JavaScript reads a time with no seconds or no offset, so such a fact did expire.
        for whole in (f"{at}Z", f"{at}:00Z", f"{at[:16]}:00{at[16:]}"):
            try:
                validity = _VALIDITIES.parse({"kind": "expires", "at": whole})
            except Rejected:
                continue
            clean.notice(f"Its {cause}, which was read as {whole}.")
            return validity
    clean.notice(f"Its validity is not valid here ({cause}), so it holds until it is superseded.")
    return {"kind": "until-superseded"}


def draft_of(body: Mapping[str, Any], ids: Mapping[str, str], clean: Cleaner) -> Draft:
    """`ids` has the id of each earlier fact, by its old one."""
    attribute = clean.attribute(or_unknown(body.get("attribute"), "attribute", clean))
    return {
        "entity": clean.name(or_unknown(body.get("entity"), "entity", clean)),
        "attribute": attribute,
        "value": _value(body.get("value"), attribute, clean),
        "provenance": _provenance(body.get("provenance"), ids, clean),
        "validity": _validity(body.get("validity"), clean),
    }
