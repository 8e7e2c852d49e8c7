"""Answer `recall`."""

from cairn.contract.requests import Recall
from cairn.contract.responses import Recalled
from cairn.contract.scope import project_of
from cairn.contract.times import format_time
from cairn.memory.facts import selection, similar
from cairn.memory.freshness import Judge
from cairn.memory.paging import Page
from cairn.store.database import Database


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
    selected, last = selection.select(request["query"], project), page.after
    for span in selection.visible(db, selected, page.moment, page.head.at, page.after, page.limit + 1):
        belief, citations = judge.belief(span)
        if not page.admits(belief, citations):
            response["nextCursor"] = page.cursor(last)
            break
        response["beliefs"].append(belief)
        response["toCheck"] += citations
        last = span.fact
    if not response["beliefs"]:
        response["similar"] = similar.suggestions(db, request["query"], project, now)
    return response
