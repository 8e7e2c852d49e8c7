"""What the store already holds, so that an import sends only what is new."""

from collections.abc import Iterator

from cairn.client.bulk import pages
from cairn.client.client import Client
from cairn.contract.names import ALL_PROJECTS
from cairn.contract.responses import HistoryEntry


def history(client: Client, entity: str, attribute: str | None = None) -> Iterator[HistoryEntry]:
    """In all projects. What was undone is left out, so that an import can be undone and made again."""
    request = {"kind": "history", "entity": entity, "attribute": attribute, "project": ALL_PROJECTS}
    for page in pages(client.request, request):
        yield from (entry for entry in page["entries"] if entry["status"] != "undone")


def is_seen_by(client: Client, entry: HistoryEntry) -> bool:
    return client.project in (None, ALL_PROJECTS) or entry["fact"]["project"] in (None, client.project)
