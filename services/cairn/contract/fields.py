"""The scalar types of requests. Each validator raises ValueError with the cause."""

import math
import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema
from pydantic_core import PydanticCustomError

from cairn.contract import limits
from cairn.contract.times import format_time, parse_time

_INTEGER_MAX = 2**63 - 1
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# Tabs, line ends, backspaces and colour codes are ordinary in a pasted log.
_BINARY = re.compile(r"[\x01-\x07\x0e-\x1a\x1c-\x1f\x7f\ufffd]")
_NOT_BLANK = re.compile(r"[^\s\x00\u200b-\u200d\u2060\ufeff]")
# Every combining mark is among these, and so are symbols and emoji.
_SIGN = r"(?:[^\w\s\x00-\u02ff]|[\uff9e\uff9f])"
_LONG_RUN = re.compile(rf"{_SIGN}(?<!{_SIGN}.){_SIGN}{{{limits.MARKS_IN_A_ROW_MAX},}}+")


def _is_pile(run: str) -> bool:
    marks = (mark for mark in set(run) if unicodedata.combining(unicodedata.normalize("NFKD", mark)[0]))
    return sum(map(run.count, marks)) > limits.MARKS_IN_A_ROW_MAX


def without_piles(text: str) -> str:
    """With each overlong run of combining marks cut short."""
    if text.isascii():
        return text
    return _LONG_RUN.sub(lambda run: run[0][: limits.MARKS_IN_A_ROW_MAX] if _is_pile(run[0]) else run[0], text)


def _not_blank(text: str) -> str:
    if not _NOT_BLANK.search(text):
        raise ValueError("must not be blank")
    return text


def _name(text: str) -> str:
    if text.isascii() and text.isprintable() and text.strip():
        return text
    if _CONTROL.search(_not_blank(text)):
        raise ValueError("must be one line, with no control characters")
    return unicodedata.normalize("NFC", text)


def _at_most(most: int) -> AfterValidator:
    def check(text: str) -> str:
        if (size := len(text.encode())) > most:
            details = {"size": f"{size:,}", "most": f"{most:,}"}
            raise PydanticCustomError("too_large", "is {size} bytes; the limit is {most}", details)
        if size > len(text) and without_piles(text) != text:
            raise ValueError(f"holds more than {limits.MARKS_IN_A_ROW_MAX} combining marks in a row")
        return _not_blank(text)

    return AfterValidator(check)


def _not_binary(text: str) -> str:
    if "\0" in text or len(_BINARY.findall(text)) > max(2, len(text) // 20):
        raise ValueError("is binary data, not text: it holds NUL or many control characters")
    return text


def _path(path: str) -> str:
    if re.match(r"[/\\]|[A-Za-z]:[/\\]|~[/\\]", path) or ".." in re.split(r"[/\\]", path):
        raise ValueError("must be relative to the repository's root and stay inside it")
    return path


def _number(low: float = -math.inf, high: float = math.inf) -> PlainValidator:
    def check(value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise ValueError("must be a number")
        if abs(value) > _INTEGER_MAX if isinstance(value, int) else not math.isfinite(value):
            raise ValueError("is too large a number to keep exactly")
        if not low <= value <= high:
            raise ValueError(f"must be from {low:,} to {high:,}")
        return value

    return PlainValidator(check)


checked_name = AfterValidator(_name)

Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS_MAX), checked_name]
Text = Annotated[str, Field(min_length=1), _at_most(limits.FACT_TEXT_BYTES_MAX)]
NoteText = Annotated[str, Field(min_length=1), _at_most(limits.NOTE_BYTES_MAX), AfterValidator(_not_binary)]
Title = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS_MAX), AfterValidator(_not_blank)]
Words = Annotated[str, Field(max_length=limits.QUERY_CHARS_MAX)]
RelativePath = Annotated[Name, AfterValidator(_path)]
Time = Annotated[
    str,
    AfterValidator(lambda text: format_time(parse_time(text))),
    WithJsonSchema({"type": "string", "anyOf": [{"format": "date-time"}, {"format": "date"}]}),
]
Count = Annotated[int, Field(ge=1, le=_INTEGER_MAX)]
Position = Annotated[int, Field(ge=0, le=_INTEGER_MAX)]
Number = Annotated[float, _number(), WithJsonSchema({"type": "number"})]
Share = Annotated[float, _number(0, 1), WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1})]
Seconds = Annotated[
    float,
    _number(0.001, limits.STALE_AFTER_SECONDS_MAX),
    WithJsonSchema({"type": "number", "minimum": 0.001, "maximum": limits.STALE_AFTER_SECONDS_MAX}),
]
BY_KIND = Field(discriminator="kind")
