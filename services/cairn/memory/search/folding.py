"""When two hits say the same."""

import re
import unicodedata
from itertools import filterfalse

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


def gist(text: str) -> tuple[str, ...]:
    """Equal for texts that differ only in capitals, spacing, punctuation and filler words."""
    said = unicodedata.normalize("NFKC", text).replace("’", "'").replace("。", " ").replace("、", " ")
    if opening := _OPENING.match(said):
        said = said[opening.end() :]
    words = (said.lower() if said.isupper() else said).split()
    words = [word if word.isalpha() and word.islower() else _plain(word) for word in words]
    if words[:1] == ["A"]:
        words[0] = "a"
    # A last word is no filler: option a.
    return (*filterfalse(_FILLERS.__contains__, words[:-1]), *words[-1:])
