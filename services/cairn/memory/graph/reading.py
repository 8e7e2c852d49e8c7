"""Answer `schema`, `entities`, `related`, and `read` for an entity."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cache
from itertools import islice

import orjson

from cairn.contract import limits
from cairn.contract.graph import EntityList, Neighbour, Neighbourhood, Node, SchemaReport
from cairn.contract.names import entity_number, note_number
from cairn.contract.requests import Entities, ReadSchema, Related
from cairn.contract.responses import Content
from cairn.contract.scope import project_of
from cairn.contract.times import format_time
from cairn.memory.graph import tables
from cairn.memory.graph.schema import Step, schema_of
from cairn.memory.graph.ties import Ties
from cairn.memory.graph.view import Edge, View
from cairn.memory.notes.tables import VISIBLE
from cairn.memory.paging import Moment, Page, page_bytes
from cairn.store.database import Database, column


def schema(db: Database, request: ReadSchema, now: int) -> SchemaReport:
    held = schema_of(db)
    return {"kind": "schema", "classes": [*held.classes.values()], "types": [*held.types.values()], "rules": held.rules}


def read_entity(db: Database, name: str, moment: Moment) -> Content | None:
    """None unless it is an entity's id, or names one."""
    if note_number(name) or not ((view := View(db, moment)).called(name) or entity_number(name)):
        return None
    entity = view.entity(view.resolve(name, "id"))
    return {"kind": "content", "id": entity["id"], "status": "live", "entity": entity, "toCheck": []}


def _matching(view: View, request: Entities) -> Generator[int]:
    wanted = [view.schema.class_named(request["class"], "class")] if "class" in request else None
    seen = set()
    with closing(view.containing(tables.folded(request.get("query", "")))) as found:
        for number in found:
            if number not in seen and (not wanted or view.schema.is_one_of(view.present(number)["class"], wanted)):
                seen.add(number)
                yield number


def entities(db: Database, request: Entities, now: int) -> EntityList:
    page = Page(request, db, now, limits.NEIGHBOURS_DEFAULT)
    view = View(db, page.moment)
    listed: EntityList = {"kind": "entities", "entities": []}
    with closing(_matching(view, request)) as found:
        for entity in map(view.entity, islice(found, page.after, None)):
            if not page.admits(entity):
                listed["nextCursor"] = page.cursor(page.after + len(listed["entities"]))
                break
            listed["entities"].append(entity)
    return listed


def _steps(view: View, request: Related) -> list[Step] | None:
    """None for all. A name that is an inverse's is followed as it reads."""
    direction, schema = request.get("direction", "both"), view.schema
    if "types" in request:
        named = [schema.step_named(name, f"types[{index}]") for index, name in enumerate(request["types"])]
    elif direction == "both":
        return None
    else:
        named = [Step(name, True) for name in (*schema.types, *(chain.name for chain in schema.chains))]
    turns = {"out": [False], "in": [True], "both": [False, True]}[direction]
    return list(dict.fromkeys(Step(name, is_forward != turn) for name, is_forward in named for turn in turns))


def _walk(view: View, start: int, steps: list[Step] | None, hops: int, each: str) -> Generator[list[Edge]]:
    """A shortest path to each node, or through each relation, the nearest first."""

    def edges(node: int) -> Generator[Edge]:
        for step in steps or ():
            yield from view.along(node, step)

    seen, followed, waiting = {start}, set(), deque([(start, list[Edge]())])
    while waiting:
        node, path = waiting.popleft()
        with closing(view.edges(node) if steps is None else edges(node)) as found:
            for edge in found:
                if edge.other not in seen or (each == "relation" and edge.fact not in followed):
                    followed.add(edge.fact)
                    yield [*path, edge]
                if edge.other not in seen:
                    seen.add(edge.other)
                    if len(path) + 1 < hops:
                        waiting.append((edge.other, [*path, edge]))


def _neighbours(view: View, paths: Iterator[list[Edge]]) -> Iterator[Neighbour]:
    relation = cache(view.relation)
    for path in paths:
        yield {**view.present(path[-1].other), "hops": len(path), "path": [relation(edge.fact) for edge in path]}


def _mentioned(view: View, note: int) -> list[Node]:
    sql = f"""SELECT entity FROM versions v CROSS JOIN mentions INDEXED BY mentions_by_version ON version = position
              WHERE note = :note AND {VISIBLE} ORDER BY entity"""
    return list(filter(None, map(view.node, column(view.db, sql, {"note": note, **view.moment._asdict()}))))


def related(db: Database, request: Related, now: int) -> Neighbourhood:
    page = Page(request, db, now, limits.NEIGHBOURS_DEFAULT)
    view = View(db, page.moment)
    start = view.resolve(request["id"], "id")
    found: Neighbourhood = {
        "kind": "related",
        "start": view.present(start),
        "neighbours": [],
        "notes": [],
        "mentions": [],
        "notices": [],
        "validAt": format_time(page.moment.valid),
        "knownAt": format_time(page.moment.known),
    }
    steps = _steps(view, request)
    if "cursor" not in request:
        # They have no later page, so they come first, and leave at least half of the room.
        found["mentions"] = _mentioned(view, -start)[: page.limit] if start < 0 else []
        ties, room = Ties(view, project_of(request)), page_bytes(request)
        found["notes"] = ties.of(start, page.limit, (room - len(orjson.dumps(found))) // 2)
        found["notices"] += ties.notices
        if found["notes"] or found["mentions"]:
            room -= len(orjson.dumps([found["notes"], found["mentions"], found["notices"]]))
            page = Page({**request, "maxBytes": room}, db, now, limits.NEIGHBOURS_DEFAULT)
    with closing(_walk(view, start, steps, request.get("hops", 1), request.get("each", "node"))) as paths:
        for place, neighbour in enumerate(_neighbours(view, islice(paths, page.after, None)), page.after):
            if place >= limits.NEIGHBOURS_MAX:
                found["notices"].append(f"Only the nearest {place:,} are listed. Name `types`, or fewer `hops`.")
                break
            if not page.admits(neighbour):
                found["nextCursor"] = page.cursor(place)
                break
            found["neighbours"].append(neighbour)
    return found
