"""A repository's files as text and as data, and where in the text a key stands."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from cairn.checkout.decoding import decode
from cairn.contract.configs import TOO_DEEP, check_aliases, read_toml
from cairn.contract.errors import Rejected
from cairn.contract.limits import MIB
from cairn.ingest.files import Ignored, cause_of

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence

FILE_BYTES_MAX = MIB


def _yaml(text: str) -> object:
    """The last document, since GitLab puts a header first. The loader in C would crash on deep nesting."""
    try:
        check_aliases(text)
        return [{}, *yaml.load_all(text, yaml.BaseLoader)][-1] or {}
    except yaml.MarkedYAMLError as error:
        where = f" (at line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise ValueError(f"{error.problem}{where}") from None
    except yaml.YAMLError:
        raise ValueError("it holds a control character") from None


def _format(path: str) -> str:
    return "JSON" if path.endswith(".json") else "YAML" if path.endswith((".yml", ".yaml")) else "TOML"


class Files:
    """Paths are from the root. What cannot be read counts as empty, and `unread` has the cause."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.unread: dict[str, str] = {}
        self._is_ignored = Ignored(root)
        self._listings: dict[str, set[str]] = {}
        self._texts: dict[str, str] = {}
        self._data: dict[str, dict[str, Any]] = {}

    def names(self, folder: str) -> set[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = set(os.listdir(self.root / folder))
            except (FileNotFoundError, NotADirectoryError):
                self._listings[folder] = set()
            except OSError as error:
                self._listings[folder], self.unread[folder.rstrip("/")] = set(), cause_of(error)
        return self._listings[folder]

    def has(self, path: str) -> bool:
        """By its exact name, also where the disk ignores case. A link must stay in the tree."""
        folder, slash, name = path.rpartition("/")
        if name not in self.names(folder + slash) or not os.path.isfile(place := self.root / path):
            return False
        return place.resolve().is_relative_to(self.root) and not self._is_ignored(place)

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = ""
            try:
                if (self.root / path).stat().st_size > FILE_BYTES_MAX:
                    self.unread[path] = f"It is larger than {FILE_BYTES_MAX:,} bytes."
                elif re.search("^<{7} ", text := decode(path, (self.root / path).read_bytes()).text, re.MULTILINE):
                    self.unread[path] = "It has an unresolved merge conflict."
                else:
                    self._texts[path] = text
            except (OSError, Rejected) as error:
                self.unread[path] = cause_of(error)
        return self._texts[path]

    def data(self, path: str) -> dict[str, Any]:
        if path not in self._data:
            self._data[path], text, kind = {}, self.text(path), _format(path)
            try:
                data = json.loads(text) if kind == "JSON" else _yaml(text) if kind == "YAML" else read_toml(text)
                if not isinstance(data, dict):
                    raise ValueError("it has no keys")
                self._data[path] = data
            except (ValueError, RecursionError) as error:
                cause = TOO_DEEP if isinstance(error, RecursionError) else error
                self.unread.setdefault(path, f"It is not valid {kind}: {cause}.")
        return self._data[path]

    def cite(self, path: str, start: int, stop: int) -> Evidence:
        text = self.text(path)
        lines = [text.count("\n", 0, start) + 1, text.count("\n", 0, stop) + 1]
        return {"path": path, "quote": text[start:stop], "lines": lines}

    def locate(self, path: str, keys: list[str]) -> tuple[int, int] | None:
        """Where the last of these nested keys is written, up to its value."""
        return (_in_toml if _format(path) == "TOML" else _in_nested)(self.text(path), keys)


def values_at(data: object, keys: list[str]) -> Iterator[tuple[list[str], Any]]:
    """Each value under these nested keys, with its own keys. `*` stands for any."""
    if not keys:
        yield [], data
    elif isinstance(data, dict):
        for key in data if keys[0] == "*" else data.keys() & keys[:1]:
            yield from (([key, *rest], value) for rest, value in values_at(data[key], keys[1:]))


def _in_nested(text: str, keys: list[str]) -> tuple[int, int] | None:
    """JSON and YAML. Of a key's namesakes, the least indented is meant."""
    span = (0, 0)
    for key in keys:
        pattern = re.compile(rf"""(?:^([ \t]*)|[{{,][ \t]*)((["']?){re.escape(key)}\3[ \t]*:)(?![\w-]+:)""", re.M)
        if not (found := list(pattern.finditer(text, span[1]))):
            return None
        # Below the top, a shallower namesake belongs to another parent.
        floor = span[0] - text.rfind("\n", 0, span[0]) - 1 if span[1] else -1
        inner = [each for each in found if each[1] is not None and len(each[1]) > floor]
        span = (min(inner, key=lambda each: len(each[1])) if inner and not span[1] else (inner or found)[0]).span(2)
    return span


def _dotted(keys: list[str]) -> str:
    return r"[ \t]*\.[ \t]*".join(rf"""["']?{re.escape(key)}["']?""" for key in keys)


def _in_toml(text: str, keys: list[str]) -> tuple[int, int] | None:
    if header := re.search(rf"^[ \t]*(\[+[ \t]*{_dotted(keys)})[ \t]*[.\]]", text, re.MULTILINE):
        return header.span(1)
    for depth in reversed(range(len(keys))):
        header = re.search(rf"^[ \t]*\[[ \t]*{_dotted(keys[:depth])}[ \t]*\]" if depth else r"\A", text, re.MULTILINE)
        # The rest are dotted, or in an inline table.
        rest = r"[ \t]*(?:\.|=[ \t]*\{[^\n]*?)[ \t]*".join(_dotted([key]) for key in keys[depth:])
        if header and (found := re.compile(rf"^[ \t]*({rest})[ \t]*[.=]", re.MULTILINE).search(text, header.end())):
            return found.span(1)
    return None
