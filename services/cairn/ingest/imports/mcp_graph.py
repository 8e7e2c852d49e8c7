"""Read the memory.jsonl of the MCP reference memory server."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cairn.checkout.decoding import decode
from cairn.contract.errors import Rejected
from cairn.contract.limits import NOTE_BYTES_MAX
from cairn.ingest.files import cause_of
from cairn.ingest.imports.cleaning import Cleaner
from cairn.ingest.imports.report import Report

_LISTS = {"entities": "entity", "relations": "relation"}


@dataclass
class Entity:
    place: str
    name: str
    types: list[str] = field(default_factory=list)
    observations: list[str] = field(default_factory=list)


class Relation(NamedTuple):
    place: str
    origin: str
    type: str
    target: str


@dataclass
class Graph:
    # By the name as written, because two names may be redacted to the same.
    entities: dict[str, Entity] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)


def _as_utf8(data: bytes) -> bytes:
    """So that it can be split into lines, and one damaged line costs no other."""
    encoding = json.detect_encoding(data)
    return data if encoding.startswith("utf-8") or b'"type"' in data else data.decode(encoding, "replace").encode()


def _listed(data: bytes) -> list[tuple[str, Any]]:
    """The records of a graph saved as one document, as the server's `read_graph` returns it, or as a list."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return []
    if isinstance(document, list):
        return [(f"item {number}", record) for number, record in enumerate(document, 1)]
    return [
        (f"{name}[{index}]", {"type": kind, **record} if isinstance(record, dict) else record)
        for name, kind in _LISTS.items()
        if isinstance(document, dict) and isinstance(document.get(name), list)
        for index, record in enumerate(document[name])
    ]


def _lines(data: bytes, report: Report) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(data.splitlines(), 1):
        place = f"line {number}"
        try:
            text, guessed = decode(place, line)
            if not text.strip():
                continue
            record = json.loads(text)
        except Rejected as rejection:
            report.failure(place, cause_of(rejection))
        except (ValueError, RecursionError):
            report.failure(place, "It is not JSON, or was cut short.")
        else:
            if guessed:
                report.notice(place, f"It is not UTF-8, and was read as {guessed}.")
            yield place, record


def _required(record: dict[str, Any], name: str) -> str:
    given = record.get(name)
    if not isinstance(given, str) or not given.strip():
        raise ValueError(f"This {record['type']} has no {name!r}.")
    return given


def _texts(given: Any) -> list[str]:
    """The server stores whatever a model sent it, such as one string for a list, or a number in one."""
    items = given if isinstance(given, list) else [given]
    texts = (
        item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items if item is not None
    )
    return [text for text in texts if text.strip()]


def _add(graph: Graph, record: Any, clean: Cleaner) -> None:
    kind = record.get("type") if isinstance(record, dict) else None
    if kind == "entity":
        name = _required(record, "name")
        entity = graph.entities.setdefault(name, Entity(clean.place, clean.name(name)))
        entity.types += map(clean.name, _texts(record.get("entityType")))
        entity.observations += (
            clean.text(text, of=name, bytes_max=NOTE_BYTES_MAX) for text in _texts(record.get("observations"))
        )
    elif kind == "relation":
        origin, relation, target = (_required(record, name) for name in ("from", "relationType", "to"))
        graph.relations.append(Relation(clean.place, clean.name(origin), clean.attribute(relation), clean.name(target)))
    else:
        raise ValueError("It is neither an entity nor a relation.")


def read(data: bytes, report: Report) -> Graph | None:
    """None if it holds no entity and no relation, and so is some other file."""
    data, graph = _as_utf8(data), Graph()
    for place, record in _listed(data) or _lines(data, report):
        try:
            _add(graph, record, Cleaner(report, place))
        except ValueError as error:
            report.failure(place, str(error))
    return graph if graph.entities or graph.relations else None
