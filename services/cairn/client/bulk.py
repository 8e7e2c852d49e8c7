"""More than one request holds: answers that come in pages, and writes that go in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from cairn.contract.errors import accepted

T = TypeVar("T")


def pages(ask: Callable[[Mapping[str, Any]], dict[str, Any]], request: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Raises a rejection."""
    yield (page := accepted(ask(request)))
    while "nextCursor" in page:
        yield (page := accepted(ask({**request, "cursor": page["nextCursor"]})))


def batches(items: Iterable[T], size_of: Callable[[T], int], items_max: int, bytes_max: int) -> Iterator[list[T]]:
    """In order. An item that is too large goes alone."""
    batch: list[T] = []
    size = 0
    for item in items:
        more = size_of(item)
        if batch and (len(batch) == items_max or size + more > bytes_max):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += more
    if batch:
        yield batch
