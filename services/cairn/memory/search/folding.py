"""When two hits say the same."""

import re
import unicodedata
from collections.abc import Hashable
from itertools import filterfalse
from typing import Generic, TypeVar

T = TypeVar("T")

# Only these may differ. Any other word may be what turns a statement round, in some language: not, never, disable.
_FILLERS = frozenset({"a", "an", "the", "is", "are", "that", "please", "just", "really", "also", "again", "always"})
_OPENING = re.compile(r"\s*(?:(?:note|reminder|remember|fyi|btw)\s*[:,]|(?:note|remember) that)\s", re.IGNORECASE)
# Only at the ends of a word: `../build` is not `/build`, and `main..HEAD` is not `main...HEAD`.
_QUOTES = "\"'`“”‘"
_ENDING = re.compile(r"(?<=[\w)\"'`”])[.,;:!]+$")


def _plain(word: str) -> str:
    if not word.isalpha():
        word = _ENDING.sub("", word).strip(_QUOTES)
    # Only the capital that begins a sentence or a name: `-d` is not `-D`, and `Mb` is not `MB`.
    return word.lower() if word[:1].isupper() and word[1:].islower() else word


def _words(text: str) -> list[str]:
    said = unicodedata.normalize("NFKC", text).replace("’", "'").replace("。", " ").replace("、", " ")
    if opening := _OPENING.match(said):
        said = said[opening.end() :]
    return (said.lower() if said.isupper() else said).split()


def gist(text: str) -> tuple[str, ...]:
    """Equal for texts that differ only in capitals, spacing, punctuation and filler words."""
    words = [word if word.isalpha() and word.islower() else _plain(word) for word in _words(text)]
    if words[:1] == ["A"]:
        words[0] = "a"
    # A last word is no filler: option a.
    return (*filterfalse(_FILLERS.__contains__, words[:-1]), *words[-1:])


class Firsts(Generic[T]):
    """The first of each gist. Most texts already differ in their last word, and their gists are never worked out."""

    def __init__(self) -> None:
        self._by_ending: dict[Hashable, tuple[str, T] | None] = {}
        self._by_gist: dict[Hashable, T] = {}

    def first(self, setting: Hashable, text: str, item: T) -> T:
        ending = (setting, *(_plain(word).lower() for word in _words(text)[-1:]))
        if ending not in self._by_ending:
            self._by_ending[ending] = (text, item)
            return item
        if alone := self._by_ending[ending]:
            self._by_gist[setting, gist(alone[0])], self._by_ending[ending] = alone[1], None
        return self._by_gist.setdefault((setting, gist(text)), item)
