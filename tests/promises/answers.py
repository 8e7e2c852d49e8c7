"""The questions that a kept store is asked, and what a later version's answers must still contain."""

import json
from contextlib import closing, contextmanager

import httpx2

from cairn.contract.times import format_time, parse_time
from cairn.memory import ledger
from tests.promises.story import FEED, SHOP
from tests.support.team import bearer

# Prose, ranking and opaque values may change, and so may what asking itself changes.
_FREE = {"message", "notices", "score", "confident", "nextCursor", "lastUsedAt", "recalledAt"}
_AT_ANY_TIME = ("recent", "lessons", "entities", "beliefs", "sessions", "pods")


def _reads_of_the_log(events):
    """None may depend on the clock, or on what a later version's indexer appends."""
    then, midway = events[-1]["recordedAt"], events[len(events) // 3]["recordedAt"]
    now = {"validAt": then, "knownAt": then}
    facts = dict.fromkeys(event["fact"]["id"] for event in events if "fact" in event)
    notes = dict.fromkeys(event["note"]["id"] for event in events if "note" in event)
    times = [now, now | {"validAt": "2024-06-01"}, now | {"validAt": "2040-01-01"}, dict.fromkeys(now, midway)]
    return [
        {"kind": "changes", "limit": len(events), "project": "*"},
        *({"kind": "recall", "query": {"kind": "all"}, **at} for at in times),
        *({"kind": "read", "id": item, **now} for item in [*facts, *notes]),
        {"kind": "read", "id": "n-0001", "version": 1, **now},
        *({"kind": kind, **now} for kind in _AT_ANY_TIME),
        *({"kind": "search", "query": word, "limit": 1, **now} for word in ("drain", "重启", "größe", "walrus")),
        *({"kind": "inbox", "type": kind, **now} for kind in ("disputes", "stale")),
        {"kind": "related", "id": "the billing box", "hops": 2, **now},
        {"kind": "lineage", "id": "f-0001", **now},
        {"kind": "history", "entity": "repo:acme/shop"},
        {"kind": "proposals", "status": "confirmed"},
        {"kind": "cursors", **FEED},
        *({"kind": kind} for kind in ("purges", "projects", "sources")),
    ]


def questions(events, writes):
    """Each names whose token asks it, or nobody for the operator. `exported` ones hold for the export too."""
    then = events[-1]["recordedAt"]
    now = {"validAt": then, "knownAt": then}
    of_the_log = [{"as": None, "request": {"project": SHOP} | request} for request in _reads_of_the_log(events)]
    logged = [each for each in writes if each["as"] != "bo" and each["request"]["kind"] in ledger.HANDLERS]
    meanwhile = {"since": format_time(parse_time(events[0]["recordedAt"]) - 600_000), "until": then}
    of_the_home = [
        *({"as": who, "request": {"kind": "whoami"}} for who in ("ana", "bo", "ci", "gone")),
        *({"as": who, "get": "/api/cairn/canvas"} for who in ("ana", "bo")),
        {"as": None, "request": {"kind": "tokens"}},
        {"as": None, "request": {"kind": "accesses", "filter": meanwhile}},
        {"as": "bo", "request": {"kind": "accesses", "filter": meanwhile}},
        {"as": "bo", "request": {"kind": "recall", "query": {"kind": "all"}, **now}},
        {"as": "bo", "request": {"kind": "search", "query": "zeppelin", **now}},
    ]
    of_the_home += [each for each in writes if each not in logged]
    return [each | {"exported": True} for each in of_the_log + logged] + of_the_home


@contextmanager
def serving(machine, kept, **env):
    """`cairn dev` on the machine's store. Yields a function from a question to its answer."""
    secrets = json.loads((kept / "tokens.json").read_text())
    # Or else the access log would rightly lose its entries as they age.
    machine.env["CAIRN_ACCESS_DAYS"] = "365000"
    server, options = machine.dev(CAIRN_TOKENS="required", **env), {"timeout": 60, "trust_env": False}
    private = httpx2.HTTPTransport(uds=str(machine.paths.http_socket))
    with (
        closing(httpx2.Client(base_url=server.url, **options)) as public,
        closing(httpx2.Client(base_url="http://localhost", transport=private, **options)) as operator,
    ):

        def ask(question):
            http, headers = (public, bearer(secrets[question["as"]])) if question["as"] else (operator, {})
            if "get" in question:
                return http.get(question["get"], headers=headers).json()
            return http.post("/api/cairn", json=question["request"], headers=headers).json()

        yield ask
    server.terminate()
    assert server.wait() == 0


def without(answer, names):
    if isinstance(answer, dict):
        return {name: without(value, names) for name, value in answer.items() if name not in names}
    return [without(each, names) for each in answer] if isinstance(answer, list) else answer


def promised(answer):
    # `knownAt` is cut to the end of the log, which a restore moves.
    free = ("knownAt", "version") if answer.get("kind") == "identity" else ("knownAt",)
    answer = {name: value for name, value in answer.items() if name not in free}
    # The counts include open proposals, which other rules may mine otherwise.
    return without(answer, _FREE | ({"counts"} if answer.get("kind") in ("proposals", "inbox") else set()))


def differences(old, new, where="answer"):
    """New fields are none."""
    if isinstance(old, dict) and isinstance(new, dict):
        found = [f"{where}.{name} is gone" for name in old if name not in new]
        return found + [
            line for name in old if name in new for line in differences(old[name], new[name], f"{where}.{name}")
        ]
    if isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            return [f"{where} had {len(old)} items, has {len(new)}"]
        return [line for index, each in enumerate(old) for line in differences(each, new[index], f"{where}[{index}]")]
    is_same = old == new and isinstance(old, bool) == isinstance(new, bool)
    return [] if is_same else [f"{where} was {old!r}, is {new!r}"]
