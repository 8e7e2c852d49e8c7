"""One request of every kind. Whatever the workspace, its ids and keys are the same; only the marked text differs."""

from tests.support.requests import noting, step, told

ENTITY, PROJECT = "service:api", "example.com/shop"
FEED = {"source": "docs", "place": "checkout"}
LINK = {"from": ENTITY, "type": "DEPENDS_ON", "to": "service:db"}


def _keyed(requests):
    sent = {kind: {"kind": kind, "idempotencyKey": kind, **fields} for kind, fields in requests.items()}
    return {kind: {**request, "context": {"session": f"s-{kind}"}} for kind, request in sent.items()}


def seeds(mark):
    """Facts f-0001 to f-0006 and notes n-0001 to n-0008 at least."""
    cited = {"entity": ENTITY, "provenance": told(by=mark), "evidence": [{"path": "README.md"}]}
    facts = [step(f"deploy {mark}", attribute=f"step.{n}", **cited) for n in range(5)]
    facts.append(step(f"or else {mark}", "dispute", attribute="step.0", **cited))
    lesson = f"# Deploy\n\n## Problem\n\nThe deploy fails with {mark}.\n\n## Solution\n\nRestart {mark} first.\n"
    notes = [noting(f"{lesson}\nTry {n}.", title=f"Deploy {mark}") for n in range(6)]
    notes += [noting(f"The {mark} cache is cold."), noting(f"the {mark} cache is cold")]
    graph = [
        {"kind": "define", "name": name, "class": "Service", "description": mark, "aliases": [f"{mark} {name[8:]}"]}
        for name in (ENTITY, LINK["to"], f"service:{mark}")
    ]
    graph += [{"kind": "link", **LINK, "to": to, "provenance": told()} for to in (LINK["to"], f"service:{mark}")]
    requests = {
        "batch": {"requests": facts + notes + graph, "project": PROJECT},
        "remember": {"note": {"text": f"The {mark} service uses PostgreSQL."}, "project": f"example.com/{mark}"},
        "ingest": {**FEED, "cursors": {"at": mark}, "options": {"only": mark}},
        "extend": {"classes": [{"name": mark.title(), "parent": "Service"}]},
        "forget": {"noteId": "n-0006", "reason": mark, "purge": True},
    }
    return [{**request, "idempotencyKey": f"seed-{kind}"} for kind, request in _keyed(requests).items()]


_READS = {
    "recall": {"query": {"kind": "all"}},
    "search": {"query": "deploy"},
    "read": {"id": "n-0001"},
    "history": {"entity": ENTITY},
    "related": {"id": ENTITY},
    "lineage": {"id": "f-0001"},
    "why": {"path": "README.md", "project": PROJECT},
    "brief": {"project": PROJECT},
    "stats": {"detail": True},
    "cursors": FEED,
    "inbox": {"type": "disputes"},
}
_BARE = "recent lessons schema entities proposals tidy purges sources changes health projects beliefs sessions"
_READS |= {kind: {} for kind in f"{_BARE} overview pods whoami tokens workspaces accesses".split()}
READS = {kind: {"kind": kind, **fields} for kind, fields in _READS.items()}


def writes(mark):
    """In an order in which each can be carried out."""
    return _keyed(
        {
            "assert": {**step(f"new {mark}", entity=ENTITY, attribute="step.1"), "project": PROJECT},
            "confirm": {"factId": "f-0003", "provenance": told(by=mark)},
            "record": {"verdicts": [{"factId": "f-0003", "index": 0, "status": "changed", "message": mark}]},
            "end": {"factId": "f-0004", "reason": mark},
            "retract": {"factId": "f-0005", "reason": mark},
            "remember": {"note": {"text": f"More of {mark}"}},
            "revise": {"noteId": "n-0001", "note": {"text": f"Revised {mark}"}},
            "demote": {"id": "n-0002", "reason": mark},
            "forget": {"noteId": "n-0003", "reason": mark},
            "sweep": {"items": [{"id": "n-0008", "why": "duplicate", "version": 1, "keeps": "n-0007"}]},
            "define": {"name": "service:old", "class": "Service", "description": mark},
            "link": {**LINK, "to": "service:old", "provenance": told(by=mark)},
            "unlink": {**LINK, "reason": mark},
            "merge": {"from": "service:old", "into": "service:db", "reason": mark},
            "extend": {"classes": [{"name": f"Small{mark}", "parent": "Service"}]},
            "review": {"id": "p-0001", "decision": "reject", "reason": mark},
            "feedback": {"error": "false-positive", "name": mark},
            "ingest": {**FEED, "notes": [{"note": {"source": "a.md", "text": mark}}]},
            "batch": {"requests": [step(mark, attribute="batched")]},
            "undo": {"session": "s-remember", "reason": mark},
            "push": {"project": PROJECT, "items": [{"kind": "note", "origin": "ab" * 8, "note": {"text": mark}}]},
            "purge": {"ids": ["n-0005"]},
            "create-token": {"owner": "guest", "rights": "read", "label": mark},
            "create-sign-in": {"owner": "guest", "rights": "read"},
            "revoke-token": {"tokenId": "t-0000"},
            "offboard": {"owner": "guest"},
            "create-workspace": {"workspace": "spare"},
            "delete-workspace": {"workspace": "spare"},
        }
    )
