"""What one census has worked out, kept for the next that is bound to find the same."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cairn.memory.paging import Moment

T = TypeVar("T")

# For a few projects or times in use at once.
_KEPT_MAX = 4


class Findings:
    """Those of one state of a store, one project and one set of verdicts, as first worked out at `moment`."""

    def __init__(self, store: str, head: bytes, key: Hashable, moment: Moment) -> None:
        self.store, self.head, self.key, self.moment = store, head, key, moment
        self._lock = threading.RLock()
        self._found: dict[Hashable, Any] = {}

    def once(self, name: Hashable, work: Callable[[], T]) -> T:
        """Requests that come meanwhile wait for the first one's result."""
        if name not in self._found:
            with self._lock:
                if name not in self._found:
                    self._found[name] = work()
        return cast(T, self._found[name])


_lock = threading.Lock()
_kept: deque[Findings] = deque(maxlen=_KEPT_MAX)


def forget(store: str, but_head: bytes | None = None) -> None:
    """They hold names, which a purge or the store's deletion must not leave behind."""
    with _lock:
        for each in [each for each in _kept if each.store == store and each.head != but_head]:
            _kept.remove(each)


def findings(
    store: str, head: bytes, key: Hashable, moment: Moment, still_hold: Callable[[Findings], bool]
) -> Findings:
    """`still_hold` is asked about those of another valid time."""
    forget(store, but_head=head)
    new = Findings(store, head, key, moment)
    with _lock:
        alike = [each for each in _kept if (each.store, each.head, each.key) == (store, head, key)]
        if not alike:
            _kept.appendleft(new)
            return new
    for each in alike:
        if each.moment == moment or still_hold(each):
            return each
    with _lock:
        _kept.appendleft(new)
    return new
