"""One call of another product's tool: check its arguments, translate it, and word a failure as its caller would."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from cairn.bridge.translate import filled, unknown_tool, unquoted
from cairn.contract import limits
from cairn.contract.errors import Rejected, accepted, without_advice
from cairn.contract.names import note_number
from cairn.contract.parse import Parser
from cairn.contract.toolsets.declaring import Declared

Json = dict[str, Any]

OUTDATED = ("deprecated", "superseded")

_HOLDERS = re.compile(r"^(requests\[\d+\]\.)?(note\.|filter\.)?")


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def is_outgoing(start: Json, neighbour: Json) -> bool:
    """For a neighbour at one hop. A relation names a note by its id, and an entity by its name."""
    return bool(neighbour["path"][0]["from"] == start["id" if note_number(start["id"]) else "name"])


def is_partial(note: Json) -> bool:
    return bool(len(note["text"].encode()) != note["bytes"])


class Store:
    """The contract, as one caller reaches it."""

    def __init__(self, send: Callable[[Json], Awaitable[Json]], context: Mapping[str, str]) -> None:
        self._send = send
        self.context = context

    async def ask(self, kind: str, /, **fields: Any) -> Json:
        return accepted(await self._send(filled({"kind": kind, **present(**fields)}, self.context)))

    async def gather(
        self, kind: str, items: str, count: int, keep: Callable[[Json], bool] = bool, /, **fields: Any
    ) -> Json:
        """The first page's response, with one more than `count` of its items if there are so many."""
        first: Json = {}
        kept: list[Json] = []
        cursor, limit = None, count + 1
        while True:
            page = await self.ask(kind, **fields, limit=limit, cursor=cursor, maxBytes=limits.PAGE_BYTES_MAX)
            first = first or page
            kept += filter(keep, page[items])
            if len(kept) > count or not (cursor := page.get("nextCursor")):
                return {**first, items: kept[: count + 1]}
            limit = max(limit, limits.HITS_MAX)

    async def related(self, count: int, keep: Callable[[Json], bool] = bool, /, **fields: Any) -> Json:
        found = await self.gather("related", "neighbours", count, keep, **fields)
        # That one speaks of `limit`, where a tool gives the next offset.
        return found | {"notices": [each for each in found["notices"] if not each.startswith("There are more notes")]}


Translation = Callable[[Store, Json], Awaitable[Json]]


class Tool(NamedTuple):
    translate: Translation
    # The arguments, by the names that a rejection has for them. `a|b` is the first of the two that was given.
    names: Mapping[str, str] = {}
    code_of: Callable[[Rejected], str] | None = None


@cache
def _parser(arguments: Any) -> Parser[Json]:
    return Parser(arguments)


def _parsed(shape: Any, arguments: Mapping[str, Any]) -> Json:
    given = unquoted(shape, dict(arguments))
    if isinstance(query := given.get("query"), str) and query.strip():
        # As in the contract, it may be an error that holds a token. `entities` screens its own.
        return _parser(shape).parse({**given, "query": "x" * len(query)}) | {"query": query}
    return _parser(shape).parse(given)


@dataclass
class ToolSet:
    declared: Mapping[str, Declared]
    tools: Mapping[str, Tool]
    # What a message says for the contract's own words.
    wording: Mapping[str, str]

    async def call(self, name: str, arguments: Mapping[str, Any], store: Store) -> Json:
        if name not in self.declared:
            raise unknown_tool(name, list(self.declared))
        declared = self.declared[name]
        parsed = _parsed(declared.arguments, arguments)
        tool = self.tools[declared.successor or name]
        try:
            return await tool.translate(store, parsed)
        except Rejected as rejection:
            names = {ours: max(theirs.split("|"), key=parsed.__contains__) for ours, theirs in tool.names.items()}
            rejection.message = self._renamed(rejection.message, names)
            raise

    def _renamed(self, message: str, names: Mapping[str, str]) -> str:
        path, colon, cause = message.partition(": ")
        if colon and " " not in path:
            path = _HOLDERS.sub("", path)
            holder, dot, last = path.rpartition("].")
            message = f"{holder}{dot}{names.get(last.removesuffix('[0]'), last)}: {cause}"
        for ours, theirs in self.wording.items():
            message = message.replace(ours, theirs)
        return message

    def failure(self, name: str, rejection: Rejected) -> str:
        message = rejection.message.removesuffix(" Send it under a new idempotencyKey.")
        if rejection.code == "unavailable":
            message = f"{without_advice(rejection)}. Try again; a write may have been stored all the same."
        code_of = self.tools[name].code_of if name in self.tools else None
        return f"{code_of(rejection)}: {message}" if code_of else message
