"""The `accesses` request. The lookup and the times choose links; only those are opened."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import orjson

from cairn.contract import limits
from cairn.contract.digests import digest
from cairn.contract.errors import StoreError, invalid
from cairn.contract.team.audit import AccessEntry, Accesses, AccessFilter, AccessGap, AccessList, AccessStamp
from cairn.contract.times import FOREVER, format_time, parse_time
from cairn.memory.audit.statements import Statement
from cairn.memory.paging import misplaced_cursor, page_bytes, resync, unknown_cursor
from cairn.store import access_chain as chain
from cairn.store.access_chain import Link
from cairn.store.database import Database, row
from cairn.store.paths import StorePaths

_IDS_SHOWN_MAX = 50
_STAMPS_SHOWN = 5
# Filters can hold for a link and for none of its entries. A page then ends early, with a cursor.
_OPENED_BYTES_MAX = 16 * limits.MIB
_ENVELOPE_BYTES = 200
_CURSOR = re.compile(r"([0-9a-f]{8})\.([0-9]{1,18})\.([0-9]{1,9})\.([0-9a-f]{8})")


def _span(wanted: AccessFilter) -> tuple[int, int]:
    since, until = wanted.get("since"), wanted.get("until")
    return parse_time(since) if since else 0, parse_time(until) if until else FOREVER


def _positions(log: Database, wanted: AccessFilter, last: int) -> Iterator[int]:
    """Of the links that may hold a match, from `last` down. A gap may hide any."""
    since, until = _span(wanted)
    first = row(log, "SELECT position FROM links WHERE at >= ? ORDER BY at, position LIMIT 1", (since,))
    sql = f"""SELECT max(
        coalesce((SELECT position FROM links WHERE at <= ?1 + {chain.LATE_MS}
                  ORDER BY at DESC, position DESC LIMIT 1), 0),
        (SELECT coalesce(max(position), 0) FROM links INDEXED BY late_links
         WHERE at - earliest > {chain.LATE_MS} AND earliest < ?1))"""
    if not first:
        return
    bounds = (first[0], min(last, row(log, sql, (until,))[0]))
    words = [chain.term(name, str(wanted.get(name))) for name in ("actor", "token", "kind") if name in wanted]
    words += [wanted["id"]] if "id" in wanted else []
    if words:
        match = " AND ".join(f'"{word}"' for word in words)
        sql = "SELECT rowid FROM lookup WHERE lookup MATCH ? AND rowid >= ? AND rowid <= ? ORDER BY rowid DESC"
        found = log.execute(sql, (f"({match}) OR {chain.GAP}", *bounds))
    else:
        found = log.execute("SELECT position FROM links WHERE position BETWEEN ? AND ? ORDER BY position DESC", bounds)
    with closing(found):
        yield from (position for (position,) in found)


def _matches(link: Link, wanted: AccessFilter) -> Iterator[tuple[int, AccessEntry | AccessGap]]:
    """Newest first, each with its index in the link."""
    since, until = _span(wanted)
    body = orjson.loads(link.body)
    if link.type == chain.GAP and since <= link.at < until:
        yield 0, {"kind": "gap", "link": link.position, "at": format_time(link.at), "lost": body["lost"]}
    for index in reversed(range(len(body) if link.type == chain.BATCH else 0)):
        at, actor, token, door, kind, outcome, ids = body[index]
        asked = (wanted.get("actor", actor), wanted.get("token", token), wanted.get("kind", kind))
        if asked != (actor, token, kind) or not since <= at < until or ("id" in wanted and wanted["id"] not in ids):
            continue
        entry: AccessEntry = {
            "kind": "access",
            "link": link.position,
            "at": format_time(at),
            "actor": actor,
            "token": token,
            "door": door,
            "request": kind,
            "outcome": outcome,
            "ids": sorted(ids, key=lambda each: each != wanted.get("id"))[:_IDS_SHOWN_MAX],
        }
        if len(ids) > _IDS_SHOWN_MAX:
            entry["moreIds"] = len(ids) - _IDS_SHOWN_MAX
        yield index, entry


def _resume(log: Database, cursor: str, subject: str) -> tuple[int, int]:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise unknown_cursor()
    if match[1] != subject:
        raise misplaced_cursor()
    position = int(match[2])
    link = chain.link_at(log, position)
    if position > chain.head(log).position or (link and not link.hash.hex().startswith(match[4])):
        raise resync("cursor")
    return position, int(match[3])


def _fill(log: Database, request: Accesses, listed: AccessList) -> None:
    wanted, entries = request.get("filter", {}), listed["entries"]
    subject = digest(sorted(wanted.items())).hex()[:8]
    # The next entry to show is at this place, or is the first before it.
    start = _resume(log, request["cursor"], subject) if "cursor" in request else (chain.head(log).position + 1, 0)
    limit = min(request.get("limit", limits.PAGE_ITEMS_DEFAULT), limits.PAGE_ITEMS_MAX)
    room, opened = page_bytes(request) - _ENVELOPE_BYTES - len(orjson.dumps(listed["stamps"])), 0
    for position in _positions(log, wanted, start[0]):
        if not (link := chain.link_at(log, position)):
            continue
        cursor = f"{subject}.{position}.{{}}.{link.hash.hex()[:8]}"
        if opened > _OPENED_BYTES_MAX:
            listed["nextCursor"] = cursor.format(len(link.body))
            return
        opened += len(link.body)
        try:
            for index, entry in _matches(link, wanted):
                if (position, index) > start:
                    continue
                room -= len(orjson.dumps(entry)) + 1
                if entries and (len(entries) == limit or room < 0):
                    listed["nextCursor"] = cursor.format(index)
                    return
                entries.append(entry)
        except (ValueError, KeyError, TypeError):
            raise chain.unreadable(link) from None


def _stamp(stamp: chain.Stamp) -> AccessStamp:
    if not (said := Statement.parse(stamp.statement)):
        raise StoreError("A stamp in the access log was altered; run `cairn verify`.")
    events, links = said.heads()
    return {"at": format_time(stamp.at), "authority": stamp.authority, "events": events, "links": links}


def accesses(db: Database, request: Accesses, now: int) -> AccessList:
    if not chain.ID.fullmatch(request.get("filter", {}).get("id", "f-0001")):
        raise invalid("filter.id", "is not an id such as f-0001 or n-0001")
    with chain.snapshot(StorePaths(Path(db.filename)).access()) as log:
        pruning = chain.last_pruning(log)
        listed: AccessList = {
            "kind": "accesses",
            "entries": [],
            "stamps": list(map(_stamp, chain.stamps(log, _STAMPS_SHOWN))),
            "prunedThrough": format_time(pruning.last.at) if pruning else None,
        }
        _fill(log, request, listed)
        return listed
