"""Purges and erased events, as `changes` shows them."""

from cairn.contract.limits import SUMMARY_ITEMS_MAX
from cairn.contract.names import fact_id, note_id
from cairn.contract.stored import Change
from cairn.store.log import Event


def add_erasure(change: Change, event: Event) -> None:
    if "purged" in event.body:
        change["purged"] = True
    if event.type == "purged":
        change["ids"] = [*map(note_id, event.refs["notes"]), *map(fact_id, event.refs["facts"])][:SUMMARY_ITEMS_MAX]
