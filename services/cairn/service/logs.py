"""A server's log, as text or JSON lines. It never holds stored text."""

import logging
import traceback
from contextvars import ContextVar

import apsw
import orjson

from cairn.contract.errors import StoreError
from cairn.contract.times import format_time
from cairn.service.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Any other message may quote the value that it stumbled over.
_QUOTABLE = (OSError, StoreError, apsw.Error)


def _without_values(error: BaseException) -> str:
    """Where it and its causes were raised."""
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    lines = []
    for each in reversed(chain):
        lines += ["Traceback (most recent call last):\n", *traceback.format_tb(each.__traceback__)]
        lines.append(f"{type(each).__name__}: {each}\n" if isinstance(each, _QUOTABLE) else f"{type(each).__name__}\n")
    return "".join(lines).rstrip()


class _Lines(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time, message = format_time(int(record.created * 1000)), record.getMessage()
        error = record.exc_info[1] if record.exc_info else None
        fields = {"requestId": request_id.get(), **getattr(record, "fields", {})}
        fields = {name: value for name, value in fields.items() if value is not None}
        if not self._as_json:
            named = "".join(f" {name}={value}" for name, value in fields.items())
            where = f"\n{_without_values(error)}" if error else ""
            return f"{time} {record.levelname} {record.name}: {message}{named}{where}"
        line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message, **fields}
        if error:
            line["traceback"] = _without_values(error)
        # A path that is not Unicode must not cost the line.
        return orjson.dumps({name: _encodable(value) for name, value in line.items()}).decode()


def _encodable(value: object) -> object:
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def log_to_stderr(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(as_json=settings.log_format == "json"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("cairn").setLevel(logging.INFO)
