"""A store as JSON Lines: a header, the events, the receipts, and an end line that shows nothing is missing.

Hashed JSON travels as strings, and the file is ASCII, so that no tool or code page can change those bytes.
"""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import orjson

from cairn.contract.errors import CairnError
from cairn.contract.limits import IMPORT_BYTES_MAX, MIB
from cairn.store import log, receipts
from cairn.store.database import Database
from cairn.store.log import Record
from cairn.store.receipts import Receipt

FORMAT = "cairn-export"
FORMAT_VERSION = 1
UNKNOWN_FORMAT = (
    "The file is not a Cairn export, the TypeScript Cairn's database (cairn.db) or the MCP memory server's "
    "memory.jsonl, which are what `cairn import` reads. For documents, use `cairn ingest` or `cairn upload`."
)
_ASCII = json.JSONEncoder(separators=(",", ":"))
_SHAPES: dict[str, type[Record] | type[Receipt]] = {"event": Record, "receipt": Receipt}


class BadArchive(CairnError):
    pass


class Totals(NamedTuple):
    events: int
    receipts: int


class _Tally:
    """What the end line says. Events are covered by their chain; receipts need a checksum."""

    def __init__(self) -> None:
        self._events = self._receipts = 0
        self._head = log.Head().hash
        self._checksum = hashlib.sha256()

    def add(self, item: Record | Receipt) -> None:
        if isinstance(item, Record):
            self._events, self._head = self._events + 1, item.hash
        else:
            self._receipts += 1
            self._checksum.update("\n".join(map(str, _fields(item).values())).encode() + b"\n")

    def end_line(self) -> dict[str, Any]:
        totals = {"events": self._events, "receipts": self._receipts}
        return {"kind": "end", **totals, "head": self._head.hex(), "checksum": self._checksum.hexdigest()}


def _fields(item: Record | Receipt) -> dict[str, Any]:
    return {name: value.hex() if isinstance(value, bytes) else value for name, value in item._asdict().items()}


def write(db: Database, file: BinaryIO) -> Totals:
    def line(fields: dict[str, Any]) -> None:
        file.write(_ASCII.encode(fields).encode() + b"\n")

    tally = _Tally()
    line({"kind": FORMAT, "version": FORMAT_VERSION})
    for kind, items in (("event", log.checked(log.records(db))), ("receipt", receipts.every(db))):
        for item in items:
            tally.add(item)
            line({"kind": kind, **_fields(item)})
    line(end := tally.end_line())
    return Totals(end["events"], end["receipts"])


def begins(head: bytes) -> bool:
    """Whether a file's first bytes are those of an export, in any encoding of JSON."""
    text = head.decode(json.detect_encoding(head), errors="replace")
    return bool(re.match(rf'\s*\{{[^\n]*"kind":\s*"{FORMAT}"', text))


def _lines(file: io.BufferedReader) -> Iterator[tuple[int, dict[str, Any]]]:
    text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))
    number = 0
    try:
        for number, line in enumerate(iter(lambda: text.readline(IMPORT_BYTES_MAX), ""), 1):
            if len(line) == IMPORT_BYTES_MAX:
                raise BadArchive(f"Line {number} is longer than {IMPORT_BYTES_MAX // MIB} MiB.")
            if line.strip():
                fields = orjson.loads(line)
                yield number, fields if isinstance(fields, dict) else {}
    except orjson.JSONDecodeError as error:
        raise BadArchive(f"Line {number} is not JSON, or was cut short ({error.msg}).") from None
    except UnicodeError:
        raise BadArchive(f"The file is not {text.encoding.upper()} text after line {number}.") from None
    finally:
        if not file.closed:
            text.detach()


def _item(number: int, fields: dict[str, Any]) -> Record | Receipt:
    shape = _SHAPES.get(str(fields.get("kind")))
    if shape is None:
        raise BadArchive(f"Line {number} is neither an event nor a receipt.")
    values: list[Any] = []
    for name, expected in shape.__annotations__.items():
        try:
            value = bytes.fromhex(fields[name]) if expected is bytes else fields[name]
        except (KeyError, TypeError, ValueError):
            value = None
        if type(value) is not expected:
            raise BadArchive(f"Line {number} has no valid {name!r}.")
        values.append(value)
    return shape._make(values)


def read(file: io.BufferedReader) -> Iterator[Record | Receipt]:
    """Raises BadArchive, at the latest after the last item, unless the file is whole."""
    lines = _lines(file)
    _, first = next(lines, (0, {}))
    if first.get("kind") != FORMAT:
        raise BadArchive(UNKNOWN_FORMAT)
    if first.get("version") != FORMAT_VERSION:
        raise BadArchive(f"The file has export format {first.get('version')!r}, which is unknown here; upgrade Cairn.")
    tally = _Tally()
    for number, fields in lines:
        if fields.get("kind") == "end":
            if fields != tally.end_line():
                raise BadArchive(f"The end line ({number}) does not match the rest: lines were lost or changed.")
            if extra := next(lines, None):
                raise BadArchive(f"Line {extra[0]} follows the end line.")
            return
        tally.add(item := _item(number, fields))
        yield item
    raise BadArchive("The file was cut short: it has no end line.")
