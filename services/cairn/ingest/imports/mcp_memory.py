"""Send the MCP reference server's graph: a note for each entity, and a fact for each type and relation."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from cairn.client.bulk import batches
from cairn.client.client import Client
from cairn.contract.digests import text_digest, value_digest
from cairn.contract.errors import Rejected
from cairn.contract.facts import Draft, Value
from cairn.contract.limits import BATCH_REQUESTS_MAX, BODY_BYTES_MAX, NAME_CHARS_MAX
from cairn.contract.notes import NoteDraft
from cairn.contract.requests import Step
from cairn.contract.secrets import find_secret, redact
from cairn.ingest.imports import holdings
from cairn.ingest.imports.mcp_graph import Entity, Graph
from cairn.ingest.imports.report import Report

SOURCE_PREFIX = "mcp-memory:"
TYPE_ATTRIBUTE = "type"
_TELLER = "the MCP memory server"
_BATCH_BYTES = BODY_BYTES_MAX // 2
# Any other rejection, such as `unavailable`, would meet every record, and so ends the import.
_FAULTS_OF_A_RECORD = ("invalid-request", "too-large", "secret-detected")


class _Write(NamedTuple):
    place: str
    noun: str
    step: Step


def _source(name: str) -> str:
    source = SOURCE_PREFIX + name
    is_fit = len(source) <= NAME_CHARS_MAX and not find_secret(source)
    return source if is_fit else SOURCE_PREFIX + text_digest(name).hex()


def _note(name: str, entities: list[Entity]) -> NoteDraft:
    types = list(dict.fromkeys(chain.from_iterable(entity.types for entity in entities)))
    observations = dict.fromkeys(chain.from_iterable(entity.observations for entity in entities))
    heading = f"{name} ({', '.join(types)})" if types else name
    items = "".join("\n- " + text.strip().replace("\n", "\n  ") for text in observations)
    # Texts that are harmless apart may not be so together.
    text = redact(f"{heading}\n{items}".rstrip())
    return {"text": text, "title": name, "source": _source(name), "type": "entity", "tags": types}


def _notes(graph: Graph) -> Iterator[_Write]:
    named: dict[str, list[Entity]] = defaultdict(list)
    for entity in graph.entities.values():
        named[entity.name].append(entity)
    for name, entities in named.items():
        yield _Write(entities[0].place, "entity note", {"kind": "remember", "note": _note(name, entities)})


def _fact(place: str, noun: str, entity: str, attribute: str, value: Value) -> tuple[str, str, Draft]:
    draft: Draft = {
        "entity": entity,
        "attribute": attribute,
        "value": value,
        "provenance": {"kind": "told", "by": _TELLER},
        "validity": {"kind": "until-superseded"},
    }
    return place, noun, draft


def _facts(graph: Graph) -> Iterator[tuple[str, str, Draft]]:
    for entity in graph.entities.values():
        for name in entity.types:
            yield _fact(entity.place, "type", entity.name, TYPE_ATTRIBUTE, {"kind": "text", "text": name})
    for place, origin, name, target in graph.relations:
        yield _fact(place, "relation", origin, name, {"kind": "reference", "entity": target})


def _new_facts(client: Client, graph: Graph, report: Report) -> Iterator[_Write]:
    """Sending one again would count as a confirmation, or bring back what was retracted here."""
    held: dict[str, set[tuple[str, bytes]]] = {}
    for place, noun, draft in _facts(graph):
        entity, said = draft["entity"], (draft["attribute"], value_digest(draft["value"]))
        if entity not in held:
            seen = (each["fact"] for each in holdings.history(client, entity) if holdings.is_seen_by(client, each))
            held[entity] = {(fact["attribute"], value_digest(fact["value"])) for fact in seen}
        if said in held[entity]:
            report.present[noun] += 1
        else:
            held[entity].add(said)
            yield _Write(place, noun, {"kind": "assert", "onConflict": "add", "draft": draft})


def _send(client: Client, batch: list[_Write], report: Report) -> None:
    while batch:
        try:
            responses: list[Any] = client.batch([write.step for write in batch])["responses"]
        except Rejected as rejection:
            if rejection.code not in _FAULTS_OF_A_RECORD or (rejection.index is None and len(batch) > 1):
                raise
            refused = batch.pop(rejection.index or 0)
            report.failure(refused.place, f"Its {refused.noun} was refused: {rejection.message}")
        else:
            for write, response in zip(batch, responses, strict=True):
                (report.present if response.get("unchanged") else report.added)[write.noun] += 1
            return


def send(client: Client, graph: Graph, report: Report) -> None:
    writes = chain(_notes(graph), _new_facts(client, graph, report))
    for batch in batches(writes, lambda write: len(json.dumps(write.step)), BATCH_REQUESTS_MAX, _BATCH_BYTES):
        _send(client, batch, report)
