"""Describe where text stands in a file, and find that place in another version of it."""

from __future__ import annotations

import re
from itertools import islice
from typing import TYPE_CHECKING
from zlib import crc32

from cairn.checkout.evidence.source import Source, Span, from_hex, mark, squeeze, to_hex

if TYPE_CHECKING:
    from cairn.contract.evidence import Capture, Evidence

NEIGHBOURS = 8
# By distance. A neighbour that has no twin in the file counts for more.
_WEIGHTS = (8, 6, 4, 3, 2, 2, 1, 1)
_RARE = 3
_REACH = NEIGHBOURS + 4
_EDGE_BYTES = 10
# Bounds the work for a very common quote.
_SPANS_MAX = 20_000
_LOOKS_LIKE_CODE = re.compile(rb"[=({;]|^\s*\S+:\s|^(?:def|class|func|fn|function|import|use) ")


def checksum(data: bytes) -> str:
    return f"{crc32(data):08x}"


def _edges(source: Source, span: Span) -> str:
    lead = source.flat[max(span.start - _EDGE_BYTES, 0) : span.start]
    return mark(lead) + mark(source.flat[span.end : span.end + _EDGE_BYTES])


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
        self.before = from_hex(captured.get("before", ""))[-NEIGHBOURS:]
        self.after = from_hex(captured.get("after", ""))[:NEIGHBOURS]

    def sides(self) -> list[list[tuple[str, int, bool]]]:
        """Before and after, the nearest first: each neighbour's mark, its weight, and whether it had no twin."""
        rare = self.captured.get("rare", 0)
        each = [(one, bool(rare >> index & 1)) for index, one in enumerate(self.before + self.after)]
        halves = each[: len(self.before)][::-1], each[len(self.before) :]
        return [
            [(one, weight * (_RARE if is_rare else 1), is_rare) for (one, is_rare), weight in zip(half, _WEIGHTS)]  # noqa: B905
            for half in halves
        ]

    def scores(self, source: Source, spans: list[Span]) -> list[int]:
        """How many of its neighbours stand around each. Those in an unbroken run from it count twice."""
        before, after = self.sides()
        marks, scores = source.marks, []
        for _, _, first, last in spans:
            score = 0
            for side, near in (
                (before, marks[max(first - _REACH, 0) : first][::-1]),
                (after, marks[last + 1 : last + 1 + _REACH]),
            ):
                run = 0
                for index, (each, weight, _) in enumerate(side):
                    if each in near:
                        score += weight
                        if run == index and near[index : index + 1] == each:
                            score += weight
                            run += 1
            scores.append(score)
        return scores

    def _is_whole(self, source: Source, span: Span) -> bool:
        """Whether it still starts and ends a line where it did, or has only been joined to its old neighbours."""
        if not self.is_placed:
            return True
        starts = self.is_quote or source.starts_row(span)
        if starts and source.ends_row(span):
            return True
        then, now = from_hex(self.captured["edges"]), _edges(source, span)
        if not starts and then[:1] != now[0]:
            return False
        return then[1:] == now[1] or self.captured.get("isPartial", False) or source.ends_code(span)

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

    def _is_at(self, source: Source, span: Span) -> bool:
        found = source.flat[span.start : span.end]
        return checksum(found) == self.digest if self.digest else found == self.squeezed

    def matches(self, source: Source) -> list[Span]:
        if self.digest:
            size, ends = self.captured.get("size", 0), set(source.offsets)
            spans = [source.at(start, size) for start in source.offsets[:-1] if size and start + size in ends]
            return [span for span in spans if self._is_at(source, span) and self.fits(source, span)]
        spans = list(islice(source.spans(self.squeezed), _SPANS_MAX)) if self.squeezed else []
        return [span for span in spans if self.fits(source, span)]

    def _between_neighbours(self, source: Source) -> Span | None:
        """The usual case, and a quick one: all of them are as they were."""
        if self.captured.get("hasDouble") or not self.before or (at := source.marks.find(self.before)) < 0:
            return None
        first = at + len(self.before)
        last = source.marks.find(self.after, first + 1) - 1 if self.after else len(source.rows) - 1
        if last < first:
            return None
        start = source.flat.find(self.squeezed, source.offsets[first], source.offsets[last + 1])
        if self.digest or start < 0:
            return None
        span = source.at(start, len(self.squeezed))
        return span if span[2:] == (first, last) and self.fits(source, span) else None

    def find(self, source: Source) -> Span | None:
        if span := self._between_neighbours(source):
            return span
        if not (spans := self.matches(source)):
            return None
        scores = self.scores(source, spans)
        best = max(scores)
        span = min(
            (span for span, score in zip(spans, scores, strict=True) if score == best),
            key=lambda span: abs(source.numbers[span.first] - self.line),
        )
        if not self.is_placed:
            return span
        # What stands between its neighbours is what became of it, whatever stands elsewhere.
        gap = self.gap(source)
        if gap and gap[2] and gap[0] <= gap[1]:
            return next((each for each in spans if gap[0] <= each.last and each.first <= gap[1]), None)
        twins = self.captured.get("twins", 0)
        if not twins:
            return span
        rival = self.captured.get("rival", 0)
        if best > rival or (len(spans) > twins and best == rival):
            return span
        return None

    def gap(self, source: Source) -> tuple[int, int, bool] | None:
        """The first and last row between its nearest surviving neighbours, and whether those were next to it."""
        marks = source.marks
        before, after = self.sides()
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
    for index, (each, _, is_rare) in enumerate(side):
        if is_rare and marks.count(each) == 1:
            row = marks.find(each) + 1
            break
    else:
        if len(side) == NEIGHBOURS:
            return None, NEIGHBOURS
        # There were no more, so the edge of the file is one.
        index, row = len(side), 0
    while index and marks[row : row + 1] == side[index - 1][0]:
        index, row = index - 1, row + 1
    return row, index
