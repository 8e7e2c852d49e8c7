"""Settings files as data. A change to the data becomes the smallest change to the text."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tomlkit.exceptions import TOMLKitError
from yaml import YAMLError

from cairn.contract.configs import TOO_DEEP, read_toml
from cairn.harness.clients import blockyaml, jsonc, tables
from cairn.harness.clients.catalog import Data

_GONE = object()


class _Format(NamedTuple):
    parse: Callable[[str], Any]
    put: Callable[[str, tuple[Any, ...], Any], str]
    delete: Callable[[str, tuple[Any, ...]], str]


_JSON = _Format(jsonc.parse, jsonc.put, jsonc.delete)
_FORMATS = {
    ".toml": _Format(read_toml, tables.put, tables.delete),
    ".yaml": _Format(blockyaml.parse, blockyaml.put, blockyaml.delete),
}


def _differences(old: Any, new: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    # `nan` is not even equal to itself.
    if old == new or (old != old and new != new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new:
            yield from _differences(old.get(key, _GONE), new[key], (*path, key))
        yield from (((*path, key), _GONE) for key in old if key not in new)
    elif isinstance(old, list) and isinstance(new, list):
        while len(old) > len(new):
            at = next((index for index, item in enumerate(new) if item != old[index]), len(new))
            old = old[:at] + old[at + 1 :]
            yield (*path, at), _GONE
        for index, item in enumerate(new):
            yield from _differences(old[index] if index < len(old) else _GONE, item, (*path, index))
    else:
        yield path, new


def parse(path: Path, text: str) -> Data:
    try:
        data = _FORMATS.get(path.suffix, _JSON).parse(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if not isinstance(data, dict):
        raise ValueError("it does not hold an object")
    return data


def _copied(value: Any) -> Any:
    """What YAML's aliases share is parted, so that a change which would reach another setting shows."""
    if isinstance(value, dict):
        return {key: _copied(inner) for key, inner in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value


def _reads_as(kind: _Format, text: str, data: Data) -> bool:
    try:
        # A TOML table that only its children declared goes with the last of them.
        return all(value == {} for _, value in _differences(kind.parse(text), data))
    except ValueError:
        return False


def changed(path: Path, text: str, change: Callable[[Data], None]) -> str:
    """Raises ValueError if the text cannot be read, or would not read back as the changed data."""
    old, kind = parse(path, text), _FORMATS.get(path.suffix, _JSON)
    change(new := _copied(old))
    try:
        for where, value in _differences(old, new):
            text = kind.delete(text, where) if value is _GONE else kind.put(text, where, value)
        is_right = _reads_as(kind, text, new)
    except (LookupError, TOMLKitError, YAMLError):
        is_right = False
    if not is_right:
        raise ValueError("its layout is one that Cairn cannot change safely")
    return text


def section(parent: Data, name: str, kind: type = dict) -> Any:
    """The object or list of that name, which is added if there is none."""
    if parent.get(name) is None:
        parent[name] = kind()
    if not isinstance(parent[name], kind):
        raise ValueError(f"{name!r} is not {'an object' if kind is dict else 'a list'}")
    return parent[name]


class Spelling(NamedTuple):
    """How a file's text is turned into bytes."""

    encoding: str
    mark: str
    newline: str

    def encode(self, text: str) -> bytes:
        errors = "surrogateescape" if self.encoding == "utf-8" else "surrogatepass"
        return (self.mark + text.replace("\n", self.newline)).encode(self.encoding, errors)


def decode(raw: bytes) -> tuple[str, Spelling]:
    """Bytes that are not UTF-8 pass through as they are. Mixed line ends stay in the text."""
    by_mark = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\xef\xbb": "utf-8"}
    encoding = by_mark.get(raw[:2]) or json.detect_encoding(raw)
    text = raw.decode(encoding, "surrogateescape" if encoding == "utf-8" else "strict")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
    return text.removeprefix(mark).replace(newline, "\n"), Spelling(encoding, mark, newline)
