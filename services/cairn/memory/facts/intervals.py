"""Sorted lists of disjoint half-open intervals."""

from collections.abc import Iterable

Interval = tuple[int, int]


def within(intervals: Iterable[Interval], start: int, stop: int) -> list[Interval]:
    return [(max(a, start), min(b, stop)) for a, b in intervals if max(a, start) < min(b, stop)]


def without(intervals: Iterable[Interval], start: int, stop: int) -> list[Interval]:
    return [(a, b) for low, high in intervals for a, b in ((low, min(high, start)), (max(low, stop), high)) if a < b]


def merged(intervals: Iterable[Interval]) -> list[Interval]:
    joined: list[Interval] = []
    for start, stop in sorted(intervals):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop))
        else:
            joined.append((start, stop))
    return joined
