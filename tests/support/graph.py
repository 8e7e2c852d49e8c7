"""A few entities, and short ways to relate them."""

from tests.support.requests import key, told

CAST = {
    **dict.fromkeys(("billing", "ledger", "shop"), "Service"),
    **dict.fromkeys(("web-1", "web-2"), "Container"),
    **dict.fromkeys(("atlas", "boreas"), "Host"),
    **dict.fromkeys(("ana", "bo"), "Person"),
    "acme": "Organization",
}


class Graph:
    def __init__(self, engine):
        self.engine = engine
        for name, kind in CAST.items():
            self.define(name, kind)

    def send(self, kind, **fields):
        return self.engine.send({"kind": kind, "idempotencyKey": key(), **fields})

    def define(self, name, kind, **fields):
        return self.send("define", name=name, **{"class": kind}, **fields)

    def link(self, sentence, kind="link", **fields):
        fields = {"provenance": told(fields.get("session", "s-1")), **fields} if kind == "link" else fields
        return self.send(kind, **dict(zip(("from", "type", "to"), sentence.split(), strict=True)), **fields)

    def unlink(self, sentence, **fields):
        return self.link(sentence, "unlink", **fields)

    def related(self, node, **fields):
        return self.engine.send({"kind": "related", "id": node, **fields})

    def paths(self, node, **fields):
        return {
            each["name"]: [f"{step['from']} {step['type']} {step['to']}" for step in each["path"]]
            for each in self.related(node, **fields)["neighbours"]
        }

    def names(self, query=None, **fields):
        return [each["name"] for each in self.engine.send({"kind": "entities", "query": query, **fields})["entities"]]

    def merge(self, old, into, **fields):
        return self.send("merge", **{"from": old}, into=into, **fields)
