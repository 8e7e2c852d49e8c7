"""Checked access to what the API sends."""

from contextlib import suppress
from typing import Any, TypeVar

from cairn.contract.times import parse_time
from cairn.ingest.source import Problem

T = TypeVar("T")


class Malformed(ValueError):
    def problem(self, name: str) -> Problem:
        return Problem(name, f"GitHub sent a record that {self}.")


def optional(record: Any, path: str, kind: type[T]) -> T | None:
    """The value at a dotted path. None if it, or anything on the way to it, is null or missing."""
    value = record
    for name in path.split("."):
        if value is not None and not isinstance(value, dict):
            raise Malformed(f"has no object around `{name}`")
        value = value.get(name) if value else None
    if value is None or isinstance(value, kind):
        return value
    raise Malformed(f"has the wrong type of value in `{path}`")


def required(record: Any, path: str, kind: type[T]) -> T:
    if (value := optional(record, path, kind)) is None:
        raise Malformed(f"has no `{path}`")
    return value


def text(record: Any, path: str) -> str:
    return (optional(record, path, str) or "").replace("\r\n", "\n").strip()


def moment(record: Any, path: str) -> int:
    written = required(record, path, str)
    try:
        return parse_time(written)
    except ValueError:
        raise Malformed(f"has no time in `{path}`") from None


def moments(records: list[Any], path: str) -> list[int]:
    """Of the records that have one."""
    found = []
    for record in records:
        with suppress(Malformed):
            found.append(moment(record, path))
    return found


def label(record: Any) -> str:
    """What to call a record that may be malformed."""
    known = record if isinstance(record, dict) else {}
    return str(known.get("number") or known.get("id") or "with no id")
