"""The technologies that a text names, from a dictionary."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

# A path, an address or an identifier is one word, so that `redis.conf` and `my-docker-fork` name nothing.
_WORD = re.compile(r"[.@/$~_-]?+[A-Za-z0-9][A-Za-z0-9_+#]*+(?:(?:[./@=-]++|::|'(?=s Enc))[A-Za-z0-9_+#]++)*+")
_SUFFIX = re.compile(r"-(?:based|backed|powered|compatible|hosted|specific|only|native)$")
_WORDS_MAX = 3
_NEAR_CHARS = 24
_MID_SENTENCE = re.compile(r"(?:(?<![\w'])[a-z][\w']*+,? |\w, |\w \()[`*_]*+\Z")
_CUE_BEFORE = re.compile(r"\b(?:(?:written|rewritten|implemented|built) (?:in|with)|in|using|uses?|nutzt|verwendet) \Z")
_CUE_AFTER = re.compile(
    r" (?:v?\d+\.\d|(?:code|codebase|apps?|applications?|modules?|packages?|librar(?:y|ies)|compiler|programs?"
    r"|services?|projects?|binary|charts?|framework|language|toolchain)\b)"
)
_NAME_GOES_ON = re.compile(r" [A-Z][a-z]|[&']\w")


class Entry(NamedTuple):
    name: str
    care: str  # a list of technologies.toml
    spelling: str


@cache
def _entries() -> dict[str, Entry]:
    table = tomllib.loads(files(__package__).joinpath("technologies.toml").read_text(encoding="utf-8"))
    others = table.pop("spellings")
    entries = [Entry(name, care, name) for care, names in table.items() for name in names]
    entries += [Entry(name, "plain" if each.islower() else "cased", each) for name in others for each in others[name]]
    return {entry.spelling.lower(): entry for entry in entries}


@cache
def _first_words() -> frozenset[str]:
    return frozenset(spelling.partition(" ")[0] for spelling in _entries())


def named(word: str) -> str | None:
    """Where a technology is expected, any letter case will do."""
    entry = _entries().get(word.lower())
    return entry.name if entry else None


def is_ambiguous(word: str) -> bool:
    return word.lower() in _entries() and _entries()[word.lower()].care != "plain"


def is_mid_sentence(text: str, start: int) -> bool:
    """Where a capital letter means a name."""
    return bool(_MID_SENTENCE.search(text, max(0, start - _NEAR_CHARS), start))


def _is_meant(entry: Entry, text: str, start: int) -> bool:
    if entry.care == "plain":
        return True
    end = start + len(entry.spelling)
    if text[start:end] != entry.spelling:
        return False
    if entry.care == "cased":
        if entry.spelling.isupper() or entry.spelling.islower() or _CUE_AFTER.match(text, end):
            return True
        return is_mid_sentence(text, start) and not _NAME_GOES_ON.match(text, end)
    if _NAME_GOES_ON.match(text, end):
        return False
    is_cued = _CUE_AFTER.match(text, end) and is_mid_sentence(text, start)
    return bool(is_cued or _CUE_BEFORE.search(text, max(0, start - _NEAR_CHARS), start))


def at(text: str, start: int) -> Entry | None:
    """The longest spelling that begins here."""
    found, end = None, start
    for _ in range(_WORDS_MAX):
        if not (word := _WORD.match(text, end)):
            break
        found = _entries().get(_SUFFIX.sub("", text[start : word.end()].lower()), found)
        end = word.end() + 1
    return found


def within(text: str) -> Iterator[Entry]:
    firsts, end = _first_words(), 0
    for match in _WORD.finditer(text):
        word = match[0].lower()
        if word in firsts or ("-" in word and _SUFFIX.search(word)):
            start = match.start()
            if start >= end and (entry := at(text, start)) and _is_meant(entry, text, start):
                end = start + len(entry.spelling)
                yield entry
        elif "/" in word and all(map(named, parts := word.split("/"))):
            yield from (_entries()[part] for part in parts if not is_ambiguous(part))
