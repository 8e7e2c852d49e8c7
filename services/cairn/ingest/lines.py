"""JSON Lines as a stream: from any offset, however the file was saved, and in bounded memory."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import orjson

from cairn.checkout.decoding import decode
from cairn.contract.errors import Rejected
from cairn.contract.limits import KIB, MIB

Record = dict[str, Any]

# Parsing takes several times a line's size. A longer line, or string, is shortened first.
_WHOLE_BYTES_MAX = 3 * MIB
_SHORTENED_BYTES_MAX = 8 * MIB
_STUB_BYTES = 4 * KIB

_BASE64 = re.compile(rb"(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{2048}")
_CUT_ESCAPE = re.compile(rb"\\[^\\]{0,4}\Z")
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    start: int
    end: int
    next_number: int  # the same, if no line break has been written yet
    record: Record | None
    cause: str | None = None  # a phrase: why there is no record, or what was guessed


def parse(data: bytes | str) -> Any:
    """Also what JavaScript writes and orjson refuses: half of a character, where a text was cut. Raises ValueError."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        text = data if isinstance(data, str) else data.decode()
    try:
        return json.loads(_LONE_SURROGATE.sub(lambda match: match[1] or "\ufffd", text), strict=False)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _parts(file: BinaryIO, offset: int) -> Iterator[tuple[bytes, int]]:
    """Each line, or a long one in parts, with its size in the file. UTF-16 and UTF-32 become UTF-8."""
    start = file.read(4)
    encoding: str = json.detect_encoding(start)
    file.seek(offset)
    if encoding.startswith("utf-8"):
        while part := file.readline(MIB):
            yield part, len(part)
        return
    if not encoding.endswith("e"):
        encoding += "-le" if start.startswith(codecs.BOM_UTF16_LE) else "-be"
    with io.TextIOWrapper(file, encoding, errors="replace", newline="\n") as lines:
        while text := lines.readline(MIB):
            if len(text) < MIB:
                text = text.removesuffix("\ufffd")  # the file ends inside a character that is still being written
            yield text.encode(), len(text.encode(encoding))


class _Shortened:
    """A long line, without the middle of its long strings. Of base64, next to nothing is kept."""

    def __init__(self) -> None:
        self.data = bytearray()
        self._string: bytearray | None = None
        self._is_cut = False
        self._carried = b""

    def add(self, part: bytes) -> None:
        if len(self.data) > _SHORTENED_BYTES_MAX:
            return
        # After this, every quotation mark begins or ends a string.
        part = (self._carried + part).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        self._carried = b"\\" if part.endswith(b"\\") else b""
        for index, text in enumerate(part.removesuffix(b"\\").split(b'"')):
            if index:
                self._quote()
            if self._string is None:
                self.data += text
            else:
                self._string += text
                self._trim(self._string)

    def _half(self, string: bytearray) -> int:
        is_wanted = len(self.data) < _WHOLE_BYTES_MAX + MIB and not _BASE64.match(string)
        return (_WHOLE_BYTES_MAX if is_wanted else _STUB_BYTES) // 2

    def _trim(self, string: bytearray) -> None:
        if len(string) > _STUB_BYTES and len(string) > 2 * (half := self._half(string)):
            del string[half:-half]
            self._is_cut = True

    def _quote(self) -> None:
        string = self._string
        if string is not None and self._is_cut:
            half = self._half(string)
            cut = _CUT_ESCAPE.sub(b"", string[:half]) + b"\\n[cut here: too long to keep]\\n" + string[-half:]
            self.data += cut.decode(errors="ignore").encode()
        elif string:
            self.data += string
        self.data += b'"'
        self._string, self._is_cut = bytearray() if string is None else None, False


def _joined(part: bytes, size: int, rest: Iterator[tuple[bytes, int]]) -> tuple[bytes, int, bool]:
    """The line that begins with this part, its size in the file, and whether a line break ends it."""
    held, shortened, total = [], _Shortened(), 0
    for part, size in chain([(part, size)], rest):  # noqa: B020
        held.append(part)
        total += size
        while total > _WHOLE_BYTES_MAX and held:
            shortened.add(held.pop(0))
        if part.endswith(b"\n"):
            break
    return b"".join(held or [shortened.data]), total, part.endswith(b"\n")


def _record(data: bytes) -> tuple[Record | None, str | None]:
    if len(data) > _SHORTENED_BYTES_MAX:
        return None, "is too large"
    guessed = None
    try:
        try:
            value = parse(data)
        except UnicodeDecodeError:
            text, guessed = decode("line", data)
            value = parse(text)
    except Rejected:
        return None, "is not text"
    except ValueError as error:
        return None, f"is not JSON ({getattr(error, 'msg', error)})"
    if not isinstance(value, dict):
        return None, "is not a JSON object"
    return value, guessed and f"is not UTF-8, and was read as {guessed}"


def read_lines(path: Path, offset: int = 0, number: int = 1) -> Iterator[Line]:
    """All but blank lines and a half-written last one. To go on after a line, give its `end` and `next_number`."""
    with path.open("rb", buffering=64 * KIB) as file:
        parts = _parts(file, offset)
        for data, size in parts:
            is_ended = data.endswith(b"\n")
            if not is_ended:
                data, size, is_ended = _joined(data, size, parts)
            if not data.startswith(b"{"):
                # Files that were joined have a mark in the middle, and a crash can leave zeros.
                data = data.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\0\x1a")
            if data:
                record, cause = _record(data)
                if cause and record is None and not is_ended and data.startswith(b"{") and "Extra data" not in cause:
                    return
                yield Line(number, offset, offset + size, number + is_ended, record, cause)
            offset += size
            number += is_ended
