"""Answer `recall`."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.requests import Recall
from cairn.contract.responses import Recalled
from cairn.contract.scope import project_of
from cairn.contract.times import format_time
from cairn.memory.facts import merges, selection, similar
from cairn.memory.facts.spans import Span
from cairn.memory.freshness import Judge
from cairn.memory.paging import Page
from cairn.store.database import Database


def _spans(db: Database, query: Mapping[str, Any], project: str | None, page: Page) -> list[Span]:
    def named(names: Mapping[str, Any]) -> list[Span]:
        selected = selection.select(names, project)
        return selection.visible(db, selected, page.moment, page.head.at, page.after, page.limit + 1)

    # A name that was merged has no facts left, so only an empty answer pays for asking.
    if (found := named(query)) or query["kind"] == "prefix":
        return found
    renamed = merges.renamed(db, query, *page.moment)
    return named({**query, **renamed}) if renamed else []


def recall(db: Database, request: Recall, now: int) -> Recalled:
    page, project = Page(request, db, now), project_of(request)
    now = max(now, page.head.at)
    response: Recalled = {
        "kind": "recalled",
        "beliefs": [],
        "recalledAt": format_time(now),
        "validAt": format_time(page.moment.valid),
        "knownAt": format_time(page.moment.known),
        "similar": [],
        "toCheck": [],
    }
    judge = Judge.of(db, page.moment, request)
    last = page.after
    for span in _spans(db, request["query"], project, page):
        belief, citations = judge.answer(span)
        if not page.admits(belief, citations):
            response["nextCursor"] = page.cursor(last)
            break
        response["beliefs"].append(belief)
        response["toCheck"] += citations
        last = span.fact
    if not response["beliefs"]:
        response["similar"] = similar.suggestions(db, query := request["query"], project, now)
        if query["kind"] == "entity":
            response["similar"] += similar.as_attribute(db, query["entity"], project, now)
    return response
