"""Load the demo project, through the same requests as any client's."""

import tomllib
from importlib.resources import files
from typing import Any

from cairn.client.client import Client
from cairn.contract.names import repository_entity
from cairn.contract.times import DAY_MS, format_time, now_ms

PROJECT, SESSION = "example.com/demo/shop", "demo"


def _dated(entry: dict[str, Any], field: str, now: int) -> dict[str, Any]:
    if "day" in entry:
        entry[field] = format_time(now - entry.pop("day") * DAY_MS)
    return entry


def load(client: Client) -> bool:
    """The client is that of the demo's project and session. Returns False if the demo is there already."""
    entity, now = repository_entity(PROJECT), now_ms()
    if client.recall({"kind": "entity", "entity": entity}, limit=1)["beliefs"]:
        return False
    demo = tomllib.loads(files("cairn.harness").joinpath("demo.toml").read_text("utf-8"))
    ids: dict[str, str] = {}
    notes: Any = [{"kind": "remember", "note": _dated(note, "at", now)} for note in demo["note"]]
    entities = [{"kind": "define", **entity} for entity in demo["entities"]]
    links = [{"kind": "link", **ends, "provenance": {"kind": "told", "by": "lead"}} for ends in demo["relations"]]
    client.batch(notes + entities + links)
    for fact in demo["fact"]:
        name, premise, on_conflict = fact.pop("name", None), fact.pop("premise", None), fact.pop("onConflict", None)
        draft: Any = {"entity": entity, "validity": {"kind": "until-superseded"}, **_dated(fact, "validFrom", now)}
        if premise:
            draft["provenance"] = {"kind": "inferred", "from": [ids[premise]]}
        ids[name] = client.assert_fact(draft, on_conflict=on_conflict or "supersede")["fact"]["id"]
    return True
