"""The answer to `why` as lines for a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.cli.output import counted, say
from cairn.cli.render import DIM, INDENT, badge, detail, notices

if TYPE_CHECKING:
    from cairn.contract.why import Explained, Item, Origin


def _commit(origin: Origin, path: str) -> None:
    pull = origin["pullRequest"] and f"pull request #{origin['pullRequest']}"
    about = [origin["at"][:10], origin["author"], pull, origin["path"] != path and f"in {origin['path']}"]
    said = ", ".join(map(str, filter(None, [*about, origin["noteId"]])))
    say((origin["sha"][:7], "yellow"), f" {origin['subject']}  ", (said, DIM))
    if origin["excerpt"]:
        say(INDENT, origin["excerpt"])


def _item(item: Item) -> None:
    about = [item["at"][:10], item["author"], item.get("status"), "outsider" * item.get("outsider", False)]
    about += [item["source"], ("editId" in item and f"edit {item['editId']}") or None]
    title = f"  {item['title']}" if item["title"] else ""
    state = () if item["freshness"] == "fresh" else (badge(item["freshness"]), "  ")
    say(item["id"], "  ", (item["type"], "cyan"), title, "  ", *state, (", ".join(filter(None, about)), DIM))
    if item["excerpt"] != item["title"]:
        say(INDENT, item["excerpt"])
    detail(item["reason"])


def explained(response: Explained) -> None:
    path, line = response["path"], response["line"]
    say(f"{path}:{line}" if line else path, (f"  {response['text']}" if response["text"] else "", DIM))
    for origin in response["commits"]:
        say()
        _commit(origin, path)
        for item in response["items"]:
            if item["commit"] == origin["sha"]:
                _item(item)
    if general := [item for item in response["items"] if item["commit"] is None]:
        say()
        say("About the file:")
        for item in general:
            _item(item)
    if response["omitted"]:
        say((f"Left out: {counted(response['omitted'], 'more item')}.", DIM))
    notices(response)
