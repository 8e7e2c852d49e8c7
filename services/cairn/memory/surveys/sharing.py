"""What one census has worked out, kept for the next that is bound to find the same."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cairn.memory.paging import Moment

T = TypeVar("T")

# For a few projects or times in use at once. One of 100,000 facts takes some tens of megabytes.
_KEPT_MAX = 4


class Findings:
    """Those of one state of a store, one project and one set of verdicts, as first worked out at `moment`."""

    def __init__(self, key: Hashable, moment: Moment) -> None:
        self.key, self.moment = key, moment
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


def forget() -> None:
    with _lock:
        _kept.clear()


def findings(key: Hashable, moment: Moment, still_hold: Callable[[Findings], bool]) -> Findings:
    """`still_hold` is asked about those of another valid time."""
    with _lock:
        alike = [each for each in _kept if each.key == key]
        if not alike:
            _kept.appendleft(new := Findings(key, moment))
            return new
    for each in alike:
        if each.moment == moment or still_hold(each):
            return each
    with _lock:
        _kept.appendleft(new := Findings(key, moment))
    return new
