"""Make what a source read fit to leave this machine, and fit for the contract."""

import re
from collections.abc import Mapping
from typing import Any

from cairn.contract import limits
from cairn.contract.injected import without_injected
from cairn.contract.secrets import find_secret, redact, redact_value

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x07\x0e-\x1a\x1c-\x1f\x7f\ud800-\udfff]")
_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_SHOWS = re.compile(r"[^\s\u200b-\u200d\u2060\ufeff]").search
_NAMES = frozenset({"title", "author", "thread", "type", "status", "by", "concept", "version"})
# A character is at most four bytes.
_TEXT_CHARS = limits.FACT_TEXT_BYTES_MAX // 4


class Unfit(Exception):
    """The message says why, as a sentence."""


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: "\ufffd" if _SURROGATE.match(found[0]) else "", text)


def _cut(text: str, most: int) -> str:
    # Redacted before, so that no half of a credential is left; and after, because a cut can make a new one.
    return text if len(text) <= most else redact(text[: most - 32]) + "…"


def _name(text: str) -> str:
    return _cut(redact(_BREAKS.sub(" ", _printable(text)).strip()), limits.NAME_CHARS_MAX)


def line(text: str) -> str:
    """As the contract's short text."""
    text = redact(_printable(text))
    return text if len(text.encode()) <= limits.FACT_TEXT_BYTES_MAX else _cut(text, _TEXT_CHARS)


def _is_said(value: Any) -> bool:
    return bool(_SHOWS(value)) if isinstance(value, str) else value is not None


def _field(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return _name(value) if name in _NAMES or name == "tags" else line(value)
    if isinstance(value, list | tuple):
        return list(filter(_is_said, (_field(name, item) for item in value)))
    if isinstance(value, Mapping):
        return {key: cleaned for key, item in value.items() if _is_said(cleaned := _field(key, item))}
    return value


def _metadata(given: Mapping[str, Any]) -> dict[str, str]:
    pairs = ((_name(name), line(redact_value(name, str(value)))) for name, value in given.items() if value is not None)
    return dict([pair for pair in pairs if all(map(_is_said, pair))][: limits.METADATA_MAX])


def identifier(text: str) -> str:
    """A source or a cursor's key. It cannot be redacted, because the next run must arrive at the same."""
    if what := find_secret(text):
        raise Unfit(f"Its name holds what looks like {what}.")
    if _SURROGATE.search(text):
        raise Unfit("Its name is not valid Unicode.")
    return text


def cleaned(note: Mapping[str, Any]) -> dict[str, Any] | None:
    """None if it says nothing, or only what Cairn put there."""
    if not isinstance(note.get("text"), str) or not isinstance(note.get("source"), str):
        raise Unfit("Its source gave a note with no text or no source.")
    text = redact(_printable(without_injected(note["text"])))
    if not _SHOWS(text):
        return None
    if len(text) > limits.NOTE_BYTES_MAX // 4 and (size := len(text.encode())) > limits.NOTE_BYTES_MAX:
        raise Unfit(f"It has {size:,} bytes; the limit for a note is {limits.NOTE_BYTES_MAX:,}.")
    fields = _field("", {name: value for name, value in note.items() if name not in ("text", "source", "metadata")})
    if "tags" in fields:
        del fields["tags"][limits.TAGS_MAX :]
    metadata = _metadata(note.get("metadata") or {})
    return {"text": text, "source": identifier(note["source"]), **fields, "metadata": metadata}
