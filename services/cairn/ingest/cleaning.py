"""Make what a source read fit to leave this machine, and fit for the contract."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from cairn.contract import limits
from cairn.contract.injected import without_injected
from cairn.contract.secrets import REDACTED, find_secret, names_its_secret, redact

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x07\x0e-\x1a\x1c-\x1f\x7f\ud800-\udfff]")
_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_SHOWS = re.compile(r"[^\s\u200b-\u200d\u2060\ufeff]").search
_NAMES = frozenset({"title", "tags", "author", "thread", "type", "status", "by", "concept", "version"})
# A character is at most four bytes.
_TEXT_CHARS = limits.FACT_TEXT_BYTES_MAX // 4

Screen = Callable[[str], str]


class Unfit(Exception):
    """The message says why, as a sentence."""


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: "\ufffd" if _SURROGATE.match(found[0]) else "", text)


def one_line(text: str) -> str:
    return _BREAKS.sub(" ", text)


def cut(text: str, most: int) -> str:
    """Redacted before, so that no half of a credential is left; and after, because a cut can make a new one."""
    return text if len(text) <= most else redact(redact(text)[: most - 32]) + "…"


def _name(text: str, screen: Screen) -> str:
    return cut(screen(printable(one_line(text)).strip()), limits.NAME_CHARS_MAX)


def line(text: str, screen: Screen = redact) -> str:
    """As the contract's short text."""
    text = screen(printable(text))
    return text if len(text.encode()) <= limits.FACT_TEXT_BYTES_MAX else cut(text, _TEXT_CHARS)


def _is_said(value: Any) -> bool:
    return bool(_SHOWS(value)) if isinstance(value, str) else value is not None


def _metadata(given: Mapping[str, Any], screen: Screen) -> dict[str, str]:
    pairs = ((_name(name, screen), line(str(value), screen)) for name, value in given.items() if value is not None)
    kept = [(name, value) for name, value in pairs if _SHOWS(name) and _SHOWS(value)][: limits.METADATA_MAX]
    return {name: REDACTED if names_its_secret(name, value) else value for name, value in kept}


def _field(name: str, value: Any, screen: Screen) -> Any:
    if isinstance(value, str):
        return _name(value, screen) if name in _NAMES else line(value, screen)
    if isinstance(value, list | tuple):
        items = list(filter(_is_said, (_field(name, item, screen) for item in value)))
        return items[: limits.TAGS_MAX] if name == "tags" else items
    if not isinstance(value, dict):
        return value
    if name == "metadata":
        return _metadata(value, screen)
    return {key: fit for key, item in value.items() if _is_said(fit := _field(key, item, screen))}


def _fields(note: Mapping[str, Any]) -> dict[str, Any]:
    """One scan of all its short texts is much quicker than one of each, and seldom finds anything."""
    given, texts = {name: value for name, value in note.items() if name not in ("text", "source")}, list[str]()

    def collect(text: str) -> str:
        texts.append(text)
        return text

    fields = _field("", given, collect)
    return dict(_field("", given, redact) if find_secret("\n".join(texts)) else fields)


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
    text = redact(printable(without_injected(note["text"])))
    if not _SHOWS(text):
        return None
    if len(text) > limits.NOTE_BYTES_MAX // 4 and (size := len(text.encode())) > limits.NOTE_BYTES_MAX:
        raise Unfit(f"It has {size:,} bytes; the limit for a note is {limits.NOTE_BYTES_MAX:,}.")
    return {"text": text, "source": identifier(note["source"]), **_fields(note)}
