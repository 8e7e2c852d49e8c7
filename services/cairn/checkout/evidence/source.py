"""One file's text, squeezed so that reformatting changes nothing.

A *row* is a line that is not blank once squeezed, counted from 0. *Flat* is all the rows joined. A *mark* is one
character that stands for a row: 15 bits of its checksum, which tell rows apart and are too few to give one away.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, compress, count
from typing import NamedTuple
from zlib import crc32

from cairn.checkout.evidence import comments

_IGNORED = b" \t\r\f\v,\\"
_QUOTES = bytes.maketrans(b"'", b'"')
_TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\s,\\]|,(?!\s*(?:[)\]}>]|\Z))|\\(?!\s)")
_ENDS_IN_WORD = re.compile(rb"(?:\w-?\w|\d\.\d)\Z")
_STARTS_IN_WORD = re.compile(rb"\w-?\w|\d\.\d")
_KEPT = re.compile(b"[^%s]" % re.escape(_IGNORED))
SKETCH_MARKS = 12
# Bounds the work for very common text, and for a minified file. Each place costs its line, or 1,000 bytes.
_SEARCHED_BYTES_MAX = 20_000_000


def squeeze(text: bytes) -> bytes:
    return text.translate(_QUOTES, _IGNORED + b"\n")


def mark(row: bytes) -> str:
    return chr(crc32(row) & 0x7FFF)


def to_hex(marks: str) -> str:
    return marks.encode("utf-16-be").hex()


def from_hex(digits: str) -> str:
    try:
        return bytes.fromhex(digits).decode("utf-16-be")
    except ValueError:
        return ""


def _tokens(text: bytes) -> list[bytes]:
    return _TOKEN.findall(text.strip(_IGNORED + b"\n").translate(_QUOTES))


class Span(NamedTuple):
    """Offsets into flat, and the first and last row."""

    start: int
    end: int
    first: int
    last: int


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.syntax = comments.syntax_of(path)
        self.lines = data.split(b"\n")
        squeezed = data.translate(_QUOTES, _IGNORED).split(b"\n")
        self.rows = list(filter(None, squeezed))
        self.numbers = list(compress(count(1), squeezed))
        self.offsets = [0, *accumulate(map(len, self.rows))]
        self.flat = b"".join(self.rows)

    @cached_property
    def marks(self) -> str:
        return "".join([chr(checksum & 0x7FFF) for checksum in map(crc32, self.rows)])

    @cached_property
    def sketch(self) -> str:
        """A sample of its longer rows, by which to know the file under another name."""
        telling = {each for each, row in zip(self.marks, self.rows, strict=True) if len(row) > 7}
        return "".join(sorted(telling or set(self.marks))[:SKETCH_MARKS])

    @cached_property
    def _blocks(self) -> list[int]:
        return comments.blocks(self.syntax, self.data)

    @cached_property
    def _lengths(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    def line(self, row: int) -> bytes:
        return self.lines[self.numbers[row] - 1]

    def written(self, first: int, last: int) -> bytes:
        """These rows as the file has them."""
        return b"\n".join(self.lines[self.numbers[first] - 1 : self.numbers[last]])

    def lines_of(self, span: Span) -> tuple[int, int]:
        return self.numbers[span.first], self.numbers[span.last]

    def of_rows(self, first: int, last: int) -> Span:
        return Span(self.offsets[first], self.offsets[last + 1], first, last)

    def at(self, start: int, size: int) -> Span:
        end = start + size
        return Span(start, end, bisect_right(self.offsets, start) - 1, bisect_right(self.offsets, end - 1) - 1)

    def spans(self, squeezed: bytes, within: Span | None = None) -> Iterator[Span]:
        low, high = within[:2] if within else (0, len(self.flat))
        start, room = self.flat.find(squeezed, low, high) if squeezed else -1, _SEARCHED_BYTES_MAX
        while start >= 0 and room > 0:
            yield (span := self.at(start, len(squeezed)))
            room -= max(len(self.rows[span.first]), len(squeezed), 1000)
            start = self.flat.find(squeezed, start + 1, high)

    def starts_row(self, span: Span) -> bool:
        return span.start == self.offsets[span.first]

    def ends_row(self, span: Span) -> bool:
        return span.end == self.offsets[span.last + 1]

    def _column(self, row: int, offset: int) -> int:
        """Where in its line this byte of flat is."""
        line, wanted = self.line(row), offset - self.offsets[row] + 1
        column = wanted
        while short := wanted - len(squeeze(line[:column])):
            kept = _KEPT.search(line, column)
            assert kept
            column = kept.start() + short
        return column - 1

    def cut(self, span: Span) -> tuple[bytes, bytes, bytes]:
        """Its lines as they are written: what comes before it, itself, and the rest."""
        whole = self.written(span.first, span.last)
        start = 0 if self.starts_row(span) else self._column(span.first, span.start)
        end = len(whole)
        if not self.ends_row(span):
            end += self._column(span.last, span.end - 1) + 1 - len(self.line(span.last))
        return whole[:start], whole[start:end], whole[end:]

    def says(self, span: Span, text: bytes) -> bool:
        """Whether it has the same words and signs, and is no part of a longer name or number."""
        if span.first == span.last and self.line(span.first).strip() == text.strip():
            return True
        lead, found, rest = self.cut(span)
        if lead and _ENDS_IN_WORD.search(lead[-2:] + found[:1]):
            return False
        if rest and _STARTS_IN_WORD.match(found[-1:] + rest[:2]):
            return False
        return found == text or _tokens(found) == _tokens(text)

    def ends_code(self, span: Span) -> bool:
        """Whether nothing but a comment or a separator follows on its line."""
        if self.ends_row(span):
            return True
        # Squeezed text is enough to rule out most.
        if self.flat[span.end] not in b";#/-%<":
            return False
        rest = self.cut(span)[2].lstrip(_IGNORED + b";")
        return not rest or comments.starts_comment(self.syntax, rest)

    def is_comment(self, span: Span) -> bool:
        """Whether a comment has begun before it."""
        before = self.numbers[span.first] - 1
        line = self.lines[before]
        if self.starts_row(span):
            column = len(line) - len(line.lstrip())
        else:
            column = self._column(span.first, span.start)
            if comments.has_comment(self.syntax, line[:column]):
                return True
        return bool(self._blocks) and bisect_right(self._blocks, self._lengths[before] + before + column) % 2 == 1
