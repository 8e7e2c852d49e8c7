"""Describe where text stands in a file, and find that place in another version of it."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING
from zlib import crc32

from cairn.checkout.evidence.comments import unmarked
from cairn.checkout.evidence.source import Source, Span, from_hex, mark, squeeze, to_hex

if TYPE_CHECKING:
    from cairn.contract.evidence import Capture, Evidence

NEIGHBOURS = 8
# By distance. A neighbour that has no twin in the file counts for more.
_WEIGHTS = (8, 6, 4, 3, 2, 2, 1, 1)
_RARE = 3
_REACH = NEIGHBOURS + 4
_EDGE_BYTES = 10
_DIGESTS_MAX = 200
_DIGEST_HEAD_BYTES = 64
_WORD = re.compile(rb"[\w\x80-\xff]+")
_LOOKS_LIKE_CODE = re.compile(rb"[=({;]|^\s*\S+:\s|^(?:def|class|func|fn|function|import|use) ")


def checksum(data: bytes) -> str:
    return f"{crc32(data):08x}"


def _head(squeezed: bytes) -> str:
    return to_hex(mark(squeezed[:_DIGEST_HEAD_BYTES]))


def digest_of(squeezed: bytes) -> str:
    """It begins with a mark of the first bytes, so that a long text need not be tried at every line."""
    return _head(squeezed) + checksum(squeezed)


def _lead(source: Source, span: Span) -> str:
    return mark(source.flat[max(span.start - _EDGE_BYTES, 0) : span.start])


def _trail(source: Source, span: Span) -> str:
    return mark(source.flat[span.end : span.end + _EDGE_BYTES])


def _edges(source: Source, span: Span) -> str:
    """What touches its two ends, however the lines are wrapped."""
    return _lead(source, span) + _trail(source, span)


def surroundings(source: Source, span: Span) -> Capture:
    before = source.marks[max(span.first - NEIGHBOURS, 0) : span.first]
    after = source.marks[span.last + 1 : span.last + 1 + NEIGHBOURS]
    rare = sum(1 << index for index, each in enumerate(before + after) if source.marks.count(each) == 1)
    found: Capture = {"before": to_hex(before), "after": to_hex(after), "edges": to_hex(_edges(source, span))}
    found["rare"] = rare
    if source.is_comment(span):
        found["isComment"] = True
    if not source.ends_code(span):
        found["isPartial"] = True
    return found


class Wanted:
    """Cited text, with what was captured of its surroundings."""

    def __init__(self, cited: Evidence) -> None:
        self.captured = captured = cited.get("captured", {})
        self.is_quote = "quote" in cited
        self.text = (cited.get("quote") or captured.get("text", "")).encode(errors="replace")
        self.digest = None if self.is_quote else captured.get("digest")
        self.squeezed = squeeze(self.text)
        self.line = (captured.get("lines") or cited.get("lines") or [1])[0]
        self.is_placed = "edges" in captured
        self._edges = from_hex(captured.get("edges", ""))
        self.before = from_hex(captured.get("before", ""))[-NEIGHBOURS:]
        self.after = from_hex(captured.get("after", ""))[:NEIGHBOURS]

    @cached_property
    def _sides(self) -> list[list[tuple[str, int, bool]]]:
        """Before and after, the nearest first: each neighbour's mark, its weight, and whether it had no twin."""
        rare = self.captured.get("rare", 0)
        each = [(one, bool(rare >> index & 1)) for index, one in enumerate(self.before + self.after)]
        return [
            [(one, _WEIGHTS[index] * (_RARE if is_rare else 1), is_rare) for index, (one, is_rare) in enumerate(half)]
            for half in (each[: len(self.before)][::-1], each[len(self.before) :])
        ]

    def score(self, source: Source, span: Span) -> int:
        """How many of its neighbours stand around it. Those in an unbroken run from it count twice."""
        marks, score = source.marks, 0
        around = marks[max(span.first - _REACH, 0) : span.first][::-1], marks[span.last + 1 : span.last + 1 + _REACH]
        for side, near in zip(self._sides, around, strict=True):
            run = 0
            for index, (each, weight, _) in enumerate(side):
                if each in near:
                    score += weight
                    if run == index and near[index : index + 1] == each:
                        score += weight
                        run += 1
        return score

    def likeness(self, text: bytes) -> float:
        """The share of words that the two have in common."""
        ours, theirs = set(_WORD.findall(self.text)), set(_WORD.findall(text))
        return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)

    def _is_whole(self, source: Source, span: Span) -> bool:
        """Whether it still starts and ends a line where it did, or has only been joined to its old neighbours."""
        if not self.is_placed:
            return True
        starts = self.is_quote or source.starts_row(span)
        if starts and source.ends_row(span):
            return True
        if not starts and self._edges[:1] != _lead(source, span):
            return False
        return self.captured.get("isPartial") or self._edges[1:] == _trail(source, span) or source.ends_code(span)

    def _is_commented_out(self, source: Source, span: Span) -> bool:
        if self.captured.get("isComment") or not source.is_comment(span):
            return False
        return self.is_placed or bool(_LOOKS_LIKE_CODE.search(self.text))

    def fits(self, source: Source, span: Span) -> bool:
        return (
            self._is_whole(source, span)
            and (bool(self.digest) or source.says(span, self.text))
            and not self._is_commented_out(source, span)
        )

    def matches(self, source: Source) -> list[Span]:
        if self.digest:
            size, flat = self.captured.get("size", 1), source.flat
            head = min(size, _DIGEST_HEAD_BYTES)
            starts = (at for at in source.offsets if self.digest.startswith(_head(flat[at : at + head])))
            spans = [source.at(at, size) for at in islice(starts, _DIGESTS_MAX) if at + size <= len(flat)]
            spans = [span for span in spans if digest_of(flat[span.start : span.end]) == self.digest]
        else:
            spans = list(source.spans(self.squeezed))
        return [span for span in spans if self.fits(source, span)]

    def _by_its_neighbours(self, source: Source) -> Span | None:
        """The usual case, and a quick one: it stands next to enough of them to tell it from any twin."""
        if self.digest or not self.squeezed or not self.is_placed:
            return None
        marks, rival = source.marks, self.captured.get("rival")
        if rival is None:
            start = source.flat.find(self.squeezed)
        elif self.before and (at := marks.find(self.before)) >= 0:
            start = source.offsets[at + len(self.before)]
        elif self.after and (at := marks.find(self.after, 1)) >= 0:
            start = source.offsets[at] - len(self.squeezed)
        else:
            return None
        if start < 0 or not source.flat.startswith(self.squeezed, start):
            return None
        span = source.at(start, len(self.squeezed))
        if rival is None:
            is_it = marks.endswith(self.before[-2:], 0, span.first) and len(self.before) > 1
            is_it = is_it or (marks.startswith(self.after[:2], span.last + 1) and len(self.after) > 1)
        else:
            is_it = marks.endswith(self.before[-1:], 0, span.first) and marks.startswith(self.after[:1], span.last + 1)
            is_it = is_it and self.score(source, span) > rival
        return span if is_it and self.fits(source, span) else None

    def _in_rewrapped_comment(self, source: Source) -> Span | None:
        if not self.is_quote or not self.captured.get("isComment") or self.captured.get("twins"):
            return None
        bare, text = Source(source.path, unmarked(source.data)), unmarked(self.text)
        for span in bare.spans(squeeze(text)):
            if bare.says(span, text) and (self.captured.get("isPartial") or bare.ends_row(span)):
                found = source.of_rows(*(source.numbers.index(line) for line in bare.lines_of(span)))
                if source.is_comment(source.at(source.offsets[found.first + 1] - 1, 1)):
                    return found
        return None

    def find(self, source: Source) -> Span | None:
        if span := self._by_its_neighbours(source):
            return span
        first, last, is_tight = self.gap(source) or (0, -1, False)
        twins, rival = self.captured.get("twins", 0), self.captured.get("rival", 0)
        # A lone `}` has hundreds of twins, so look first where it should be.
        if twins and first <= last and not self.digest:
            near = [
                span for span in source.spans(self.squeezed, source.of_rows(first, last)) if self.fits(source, span)
            ]
            if len(near) == 1 and self.score(source, near[0]) > rival:
                return near[0]
        if not (spans := self.matches(source)):
            return self._in_rewrapped_comment(source)
        spans.sort(key=lambda span: abs(source.numbers[span.first] - self.line))
        if not self.is_placed:
            return spans[0]
        inside = [span for span in spans if first <= span.last and span.first <= last]
        # What stands between its neighbours is what became of it, whatever stands elsewhere.
        if is_tight and first <= last and (inside or twins or self.likeness(source.written(first, last)) >= 0.5):
            return inside[0] if inside else None
        scores = [self.score(source, span) for span in spans] if twins or spans[1:] else [0]
        best, is_none_lost = max(scores), len(spans) > twins
        if not twins or best > rival or (is_none_lost and best == rival):
            return spans[scores.index(best)]
        # Its neighbours have changed, or have been wrapped anew.
        touching = (span for span in spans if _edges(source, span) == self._edges)
        return next(chain(inside, touching), None) if is_none_lost else None

    def gap(self, source: Source) -> tuple[int, int, bool] | None:
        """The first and last row between its nearest surviving neighbours, and whether those were next to it."""
        marks = source.marks
        before, after = self._sides
        top, left = _anchor(marks, before)
        bottom, right = _anchor(marks[::-1], after)
        if not self.is_placed or (top is None and bottom is None):
            return None
        size = self.text.count(b"\n") + 1
        last = len(marks) - 1 - bottom if bottom is not None else (top or 0) + left + size
        first = top if top is not None else last - right - size
        if top is None or bottom is None or not -1 <= last - first <= size + 2 * _REACH:
            if top is not None and bottom is not None:
                first, last = (first, first + left + size) if left <= right else (last - right - size, last)
            return max(first, 0), min(last, len(marks) - 1), False
        return first, last, left == right == 0


def _anchor(marks: str, side: list[tuple[str, int, bool]]) -> tuple[int | None, int]:
    """The row after the neighbours on one side that can be found, and how many nearer ones are lost."""
    index = next((at for at, (each, _, is_rare) in enumerate(side) if is_rare and marks.count(each) == 1), len(side))
    if index == NEIGHBOURS:
        return None, index
    # Where there were no more, the edge of the file is one.
    row = marks.find(side[index][0]) + 1 if index < len(side) else 0
    while index and marks[row : row + 1] == side[index - 1][0]:
        index, row = index - 1, row + 1
    return row, index
