"""The graph in `cairn search` and `cairn related`."""

import cairn
from tests.support.machine import until
from tests.support.requests import told


def test_search_shows_paths_and_related_shows_notes(machine):
    with cairn.Client(machine.paths) as client:
        client.define("service:billing", "Service", aliases=["invoicing"])
        client.define("ledger", "Service")
        for kind in ("depends-on", "integrates-with"):
            client.link("invoicing", kind, "ledger", told("s-1"))
        client.remember({"title": "Mondays", "text": "Invoicing is slow."})
        until(lambda: client.related("invoicing")["notes"], what="extraction")
    found = machine.run("search", "what depends on ledger", "--hops", "1").out
    assert found.splitlines()[1].strip() == "service:billing DEPENDS_ON ledger"
    assert "Invoicing is slow.\n        via service:billing DEPENDS_ON ledger" in found
    related = machine.run("related", "invoicing", "--each", "relation").out
    assert "INTEGRATES_WITH" in related
    assert related.endswith("n-0001  Mondays\n        mentions service:billing\n")
