"""Times: RFC 3339 outside, whole UTC milliseconds inside."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

# The open end of an interval: 10000-01-01, just past any time that can be written.
FOREVER = 253_402_300_800_000

# 0001-01-01, the first that can.
EARLIEST = -62_135_596_800_000
DAY_MS = 86_400_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d):(\d\d(?:\.\d+)?)([Zz]|[+-]\d\d:[0-5]\d)?)?",
    re.ASCII,
)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def parse_time(text: str) -> int:
    """Raises ValueError with the cause."""
    match = _TIME.fullmatch(text)
    if not match:
        raise ValueError("is not a time; write RFC 3339 (2026-03-01T09:30:00Z) or a date (2026-03-01)")
    date, clock, seconds, offset = match.groups()
    if clock is None:
        clock, seconds, offset = "00:00", "00", "Z"
    elif offset is None:
        raise ValueError("has no UTC offset, so it is ambiguous; add Z or an offset such as +02:00")
    if seconds.startswith("60"):
        seconds = "59.999"  # a leap second
    try:
        moment = datetime.fromisoformat(f"{date}T{clock}:{seconds}{offset.upper()}").astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"is not a real time ({error})") from None
    return (moment - _EPOCH) // _MILLISECOND


@lru_cache(maxsize=4096)
def _date(days: int) -> str:
    return (_EPOCH + timedelta(days)).date().isoformat()


# Every write of a commit, and every read until the next, shows the same few times.
@lru_cache(maxsize=256)
def format_time(ms: int) -> str:
    days, ms = divmod(ms, DAY_MS)
    return f"{_date(days)}T{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}Z"


def format_end(ms: int) -> str | None:
    return None if ms == FOREVER else format_time(ms)
