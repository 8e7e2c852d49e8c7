"""What may be put in front of an agent that did not ask, and the record of what was."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from cairn.client.target import variable
from cairn.contract.errors import CairnError, Rejected
from cairn.harness.hooks import state
from cairn.harness.hooks.place import Place
from cairn.harness.hooks.protocol import Call, Json

_PREMISES_MAX = 50

Say = Callable[[str], None]


def wants_reviewed() -> bool:
    """A misspelt setting injects nothing, rather than more than was meant."""
    if (wish := (variable("CAIRN_INJECT") or "all").strip().lower()) not in ("all", "reviewed"):
        raise CairnError("CAIRN_INJECT is all or reviewed.")
    return wish == "reviewed"


def may_show(item: Json, place: Place) -> bool:
    """Of a hit or a note."""
    if item.get("outsider") or item.get("markedWrong"):
        return False
    is_ours = item["project"] in (place.project, None) or item.get("tier") == "procedural"
    return is_ours and (item.get("trust") == "human-reviewed" or not wants_reviewed())


def rests_on_outsider(fact_id: str, place: Place) -> bool:
    """Whether it was inferred from an outsider's note, at any remove. Too long a chain, or a purged one, may be."""
    chain = [fact_id]
    for item in chain:
        try:
            found = place.unchecked({"kind": "read", "id": item})
        except Rejected as rejection:
            if rejection.code != "purged":
                raise
            return True
        if found.get("note", {}).get("outsider") or len(chain) > _PREMISES_MAX:
            return True
        chain += [each for each in found.get("fact", {}).get("provenance", {}).get("from", ()) if each not in chain]
    return False


def owe_record(call: Call, ids: Iterable[str]) -> None:
    """For what is shown while the server is away. A later hook of the conversation tells it."""
    state.Claims(state.file_for("owed", call.session)).take(*ids)


def record(call: Call, place: Place, ids: Iterable[str] = ()) -> None:
    """The server records every id that it answers a session with, so only what was shown is read in its name."""
    owed = state.Claims(state.file_for("owed", call.session))
    earlier = owed.names()
    for item in {*ids, *earlier}:
        with suppress(Rejected):  # it was purged meanwhile
            place.unchecked({"kind": "read", "id": item, "context": {"session": call.session}})
    if earlier:
        owed.clear()
