"""Short ways to write notes, and to see what the indexer made of them."""

from tests.support.requests import noting


def proposals(graph, **fields):
    graph.engine.mine()
    return graph.engine.send({"kind": "proposals", **fields})


def said(graph, **fields):
    return [f"{p['from']['name']} {p['type']} {p['to']['name']}" for p in proposals(graph, **fields)["proposals"]]


def review(graph, decision, proposal="p-0001", **fields):
    return graph.send("review", id=proposal, decision=decision, **fields)


def feedback(graph, error, name, kind=None, **fields):
    response = graph.send("feedback", error=error, name=name, **{"class": kind}, **fields)
    graph.engine.mine()
    return response


def relate(graph, text, *relations, **fields):
    return graph.engine.write(**noting(text, **fields), relations=list(relations))


def commit(graph, sha="a" * 40, author="Ines Ruiz", **fields):
    fields = {"metadata": {"sha": sha, "files": "src/pay.py"}, "source": f"git:{sha}", **fields}
    note = graph.engine.remember("Round the refunds", "github.com/acme/shop", type="commit", author=author, **fields)
    graph.engine.mine()
    return note


def mentioning(graph, name):
    graph.engine.mine()
    return sorted(note["id"] for note in graph.related(name)["notes"])


def page(graph, header, **fields):
    note = graph.engine.remember(f"---\n{header}\n---\nSome text.", **fields)
    graph.engine.mine()
    return note


def steps(graph, node):
    graph.engine.mine()
    return [step for path in graph.paths(node).values() for step in path]
