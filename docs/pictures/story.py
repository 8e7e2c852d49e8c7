"""The demo's notes and story.toml, each recorded on its own day, so that the pictures have a past to show."""

import json
import tomllib
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from cairn.contract.caller import Caller
from cairn.contract.parse import parse_request
from cairn.contract.times import DAY_MS, now_ms
from cairn.harness.demo import PROJECT
from cairn.memory.ledger import Job, Ledger
from cairn.store.paths import StorePaths

_FIRST_DAY = 90


def _asserting(ids: dict[str, str], entity, attribute, text, how, confidence=None, days=None) -> dict:
    way, _, rest = how.partition(":")
    ways = {"told": {"kind": "told", "by": rest}, "from": {"kind": "inferred", "from": [ids.get(rest)]}}
    draft = {
        "entity": entity,
        "attribute": attribute,
        "value": {"kind": "text", "text": text.removeprefix("!")},
        "provenance": ways.get(way, {"kind": "observed", "command": how}),
        "validity": {"kind": "ttl", "staleAfterSeconds": days * 86400} if days else {"kind": "until-superseded"},
        "confidence": confidence,
    }
    return {"kind": "assert", "onConflict": "dispute" if text.startswith("!") else "supersede", "draft": draft}


def _steps() -> list[tuple[int, dict, dict | list]]:
    """Each is a day, a context, and a request or a fact of the story. Oldest first."""
    demo = tomllib.loads(files("cairn.harness").joinpath("demo.toml").read_text("utf-8"))
    story = tomllib.loads(Path(__file__).with_name("story.toml").read_text("utf-8"))
    entities = demo["entities"] + [{"name": name, "class": kind} for name, kind in story["entities"]]
    links = demo["relations"] + [dict(zip(("from", "type", "to"), ends, strict=True)) for ends in story["relations"]]
    graph = [{"kind": "define", **entity} for entity in entities]
    graph += [{"kind": "link", **ends, "provenance": {"kind": "told", "by": "lead"}} for ends in links]
    steps = [(_FIRST_DAY, {"session": "architecture"}, request) for request in graph]
    steps += [(note.pop("day"), {"session": "sync"}, {"kind": "remember", "note": note}) for note in demo["note"]]
    for session in story["session"]:
        context = {"session": session["name"], "agent": session.get("agent")}
        steps += [(session["day"], context, fact) for fact in session["facts"]]
    return sorted(steps, key=lambda step: -step[0])


def build(paths: StorePaths) -> dict[str, str]:
    """Returns the last fact's id for each "entity attribute"."""
    ids, today = {}, now_ms()
    now = today
    paths.make_home()
    with closing(Ledger(paths, clock=lambda: now)) as ledger:
        for number, (day, context, step) in enumerate(_steps()):
            now = today - day * DAY_MS - 6 * 3_600_000 + number * 180_000
            request = _asserting(ids, *step) if isinstance(step, list) else step
            request |= {"idempotencyKey": f"story-{number}", "context": context | {"project": PROJECT}}
            caller = Caller().as_agent() if context.get("agent") else Caller()
            answer = json.loads(ledger.commit([Job.of(caller, parse_request(request))])[0].body)
            if answer["kind"] == "rejected":
                raise SystemExit(answer["error"]["message"])
            if isinstance(step, list):
                ids[" ".join(step[:2])] = answer["fact"]["id"]
            # Some agent reads a part of what there is.
            read = [(fact, f"reader-{number}") for fact in list(ids.values())[number % 3 :: 2]]
            ledger.store_reads(read, 0, read[::3])
    return ids
