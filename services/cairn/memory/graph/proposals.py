"""Answer `proposals`, and the look-ups that `review` shares."""

from collections import Counter
from typing import Any, NamedTuple, get_args

import orjson

from cairn.contract import limits
from cairn.contract.errors import Rejected
from cairn.contract.names import entity_id, fact_id, note_number, proposal_id, proposal_number
from cairn.contract.review import End, Passage, Proposal, ProposalList, Proposals, ProposalStatus
from cairn.contract.scope import project_of
from cairn.contract.times import format_time
from cairn.memory.facts import merges, spans
from cairn.memory.graph.findings import PASSAGE_STANDS, STATUS
from cairn.memory.graph.view import View
from cairn.memory.notes import tables as notes
from cairn.memory.paging import Page
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column, row, rows
from cairn.store.log import Event, event_at

PASSAGES_SHOWN = 3


class Stored(NamedTuple):
    number: int
    status: ProposalStatus
    said: dict[str, Any]


def existing(view: View, name: str) -> Stored:
    sql = f"SELECT {STATUS}, document FROM proposals p WHERE id = :id"
    found = row(view.db, sql, {"id": (number := proposal_number(name)), "known": view.moment.known})
    if not (number and found):
        raise Rejected("unknown-proposal", f"id: there is no proposal {name!r}. `proposals` lists them.")
    if found[0] is None:
        raise Rejected("not-live", f"id: {name} was withdrawn, because no note says so any more.", current=None)
    return Stored(number, found[0], orjson.loads(found[1]))


def decisions(view: View, number: int) -> list[Event]:
    """The reviews that stand, undos among them, oldest first."""
    sql = f"SELECT position FROM reviews r WHERE proposal = :id AND NOT {void_sql('r.position')} ORDER BY position"
    return [event_at(view.db, each) for each in column(view.db, sql, {"id": number, "known": view.moment.known})]


def live_relation(view: View, fact: int | None) -> int | None:
    """That fact, or the one that a merge moved it to, if it holds."""
    while fact and not spans.is_visible(view.db, fact, *view.moment):
        fact = merges.successor(view.db, fact, view.moment.known)
    return fact


def passage(version: notes.Version, text: str) -> Passage:
    note = version.fields
    found: Passage = {"noteId": note["id"], "title": note["title"], "source": note["source"], "text": text}
    return {**found, "outsider": True} if note.get("outsider") else found


def passages_of(view: View, number: int) -> list[Passage]:
    sql = f"""SELECT note, text, max(position) FROM proposal_passages s WHERE proposal = :id AND {PASSAGE_STANDS}
              GROUP BY note ORDER BY 3 DESC LIMIT {PASSAGES_SHOWN}"""
    found = rows(view.db, sql, {"id": number, "known": view.moment.known})
    return [passage(version, text) for note, text, _ in found if (version := notes.current(view.db, note))]


def _end(view: View, said: dict[str, str]) -> End:
    name, kind = said["name"], said["class"]
    if not note_number(name) and (node := view.called(name)):
        return {"id": entity_id(node), "name": view.subject(node), "class": view.present(node)["class"]}
    return {"id": name if note_number(name) else None, "name": name, "class": kind}


def described(view: View, stored: Stored, passages: list[Passage]) -> Proposal:
    said, last = stored.said, next(reversed(decisions(view, stored.number)), None)
    last = last if stored.status != "open" else None
    relation = live_relation(view, last.refs["relation"]) if last else None
    return {
        "id": proposal_id(stored.number),
        "status": stored.status,
        "from": _end(view, said["from"]),
        "type": said["type"],
        "to": _end(view, said["to"]),
        "reason": said["reason"],
        "confidence": said["confidence"],
        "passages": passages,
        "relation": fact_id(relation) if relation else None,
        "reviewedBy": last.actor if last else None,
        "reviewedAt": format_time(last.at) if last else None,
    }


def proposals(db: Database, request: Proposals, now: int) -> ProposalList:
    """Oldest first, and as they are now: deciding some does not shift the next page."""
    page = Page(request, db, now, limits.PROPOSALS_DEFAULT)
    view = View(db, page.moment._replace(valid=max(now, page.head.at), known=page.head.at))
    note = notes.existing_note(db, request["noteId"], "noteId").note if "noteId" in request else None
    # One that was judged is everyone's, as its relation is.
    sql = f"""SELECT id, {STATUS} AS status FROM proposals p WHERE status NOT NULL
              AND (:note IS NULL OR id IN (SELECT proposal FROM proposal_passages WHERE note = :note))
              AND (:project IS NULL OR status != 'open' OR EXISTS (
                  SELECT 1 FROM proposal_passages s CROSS JOIN versions v USING (note)
                  WHERE s.proposal = p.id AND v.project IN (:project, ''))) ORDER BY id"""
    found = rows(db, sql, {"known": view.moment.known, "note": note, "project": project_of(request)})
    counts = Counter(status for _, status in found)
    listed: ProposalList = {
        "kind": "proposals",
        "proposals": [],
        "counts": {status: counts[status] for status in get_args(ProposalStatus)},
    }
    wanted = [number for number, status in found if status == request.get("status", status) and number > page.after]
    for number in wanted if page.after else wanted[request.get("offset", 0) :]:
        proposal = described(view, existing(view, proposal_id(number)), passages_of(view, number))
        if not page.admits(proposal):
            listed["nextCursor"] = page.cursor(number - 1)
            break
        listed["proposals"].append(proposal)
    return listed
