"""Short ways to write requests."""

import uuid


def key():
    return f"k-{uuid.uuid4()}"


def text(value):
    return {"kind": "text", "text": value}


def told(session="s-1", by="ana"):
    return {"kind": "told", "by": by, "session": session}


def inferred(*premises, session="s-1"):
    return {"kind": "inferred", "from": list(premises), "session": session}


def draft(value="make test", entity="repo:acme/shop", attribute="test.command", **fields):
    return {
        "entity": entity,
        "attribute": attribute,
        "value": text(value) if isinstance(value, str) else value,
        "provenance": told(),
        "validity": {"kind": "until-superseded"},
        **fields,
    }


def step(value="make test", on="supersede", **fields):
    """An assert as it stands inside a batch."""
    return {"kind": "assert", "onConflict": on, "draft": draft(value, **fields)}


def asserting(value="make test", on="supersede", **fields):
    return {**step(value, on, **fields), "idempotencyKey": key()}


def noting(text, **fields):
    """A remember as it stands inside a batch."""
    return {"kind": "remember", "note": {"text": text, **fields}}


def remembering(text, **fields):
    return {**noting(text, **fields), "idempotencyKey": key()}


def pushing(text, **fields):
    item = {"kind": "note", "origin": "a" * 32, "note": {"text": text, **fields}}
    return {"kind": "push", "items": [item], "idempotencyKey": key(), "session": "push-1"}


def recalling(kind="all", **fields):
    names = {name: fields.pop(name) for name in ("entity", "attribute") if name in fields}
    return {"kind": "recall", "query": {"kind": kind, **names}, **fields}


def values(response):
    return [belief["current"]["value"]["text"] for belief in response["beliefs"]]


def items(response):
    """The hits of a search, or the notes of a list."""
    assert response["kind"] in ("found", "listed"), response
    return response["hits" if response["kind"] == "found" else "notes"]


def ids(response):
    return [item["id"] for item in items(response)]


def texts(response):
    return [item["text"] for item in items(response)]


def code(response):
    assert response["kind"] == "rejected", response
    return response["error"]["code"]
