"""Lists of cue phrases, compiled so that a text is searched for all of them in one pass."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import or_

_LEADING_CHOICE = re.compile(r"(?:\((?P<words>[^()]+)\)|\[(?P<letters>\w+)\])(?![?*+])(?P<rest>.*)")
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_LINK_TARGET = re.compile(r"\]\([^)\s]{0,500}+\)|https?://[!-~]++")
_CODE_SPAN = re.compile(r"`(?<!``)`*+[^`]{1,400}+`++")


def fold(text: str) -> str:
    """As cues read it: in lower case, on one line, after a space. Every character moves up by that one place."""
    return " " + text.replace("İ", "i").lower().replace("’", "'").replace("\n", " ")


def words_of(text: str) -> str:
    """Folded, with `§` for each span of code, and without addresses and emphasis marks."""
    if "`" in text:
        text = _CODE_SPAN.sub("§", text)
    if "/" in text:
        text = _LINK_TARGET.sub("", text)
    return fold(text).replace("*", "").replace("[", "").replace("]", "")


def has_cjk(text: str) -> bool:
    return not text.isascii() and _CJK.search(text) is not None


def _spelt_out(phrase: str) -> Iterator[str]:
    """Where every phrase begins with a plain letter, the regex engine skips the characters that begin none."""
    if choice := _LEADING_CHOICE.fullmatch(phrase):
        for first in choice["letters"] or choice["words"].split("|"):
            yield from _spelt_out(first + choice["rest"])
    else:
        yield re.sub(r"(?<!\\)\((?!\?)", "(?:", phrase).replace("~", ".{0,40}?")


def _either(phrases: list[str]) -> str:
    """As a tree of shared first letters, since the regex engine tries alternatives one by one."""
    groups = defaultdict(list)
    for phrase in phrases:
        first = phrase[0] if phrase[:1].isalpha() and phrase[1:2] not in ("?", "*", "+") else ""
        groups[first].append(phrase[len(first) :])
    rest = groups.pop("", [])
    branches = (first + (f"(?:{_either(tails)})" if tails[1:] else tails[0]) for first, tails in groups.items())
    return "|".join([*branches, *rest])


def _pattern(lists: tuple[str, ...]) -> str:
    written = filter(None, map(str.strip, re.split(r"[;\n]", "\n".join(lists))))
    return _either([phrase for each in written for phrase in _spelt_out(each)]) or r"\0"


class Cues:
    """Phrases in lower case, parted by semicolons or lines. Each is a regex in which `~` stands for a few words.

    English and German phrases match whole words; the others match anywhere. All methods take folded text.
    """

    def __init__(self, en: str = "", de: str = "", ja: str = "", ko: str = "", zh: str = "") -> None:
        self._lists = (en, de, ja, ko, zh)

    def __or__(self, other: "Cues") -> "Cues":
        return Cues(*map("\n".join, zip(self._lists, other._lists, strict=True)))

    @cached_property
    def _spaced(self) -> re.Pattern[str]:
        # Beginning with a class of characters, unlike `\b`, lets the engine skip the insides of words.
        return re.compile(
            rf"[\0-/:-@\[-^`{{-¿–—“”„，。：（【]({_pattern(self._lists[:2])})(?:(?![a-z0-9_äöüß])|(?<!\w))"
        )

    @cached_property
    def _unspaced(self) -> re.Pattern[str]:
        return re.compile(f"({_pattern(self._lists[2:])})")

    def find(self, words: str) -> tuple[int, int] | None:
        found = (has_cjk(words) and self._unspaced.search(words)) or self._spaced.search(words)
        return found.span(1) if found else None

    def within(self, words: str) -> bool:
        return bool((has_cjk(words) and self._unspaced.search(words)) or self._spaced.search(words))

    def opens(self, words: str) -> bool:
        return bool(self._spaced.match(words) or (has_cjk(words) and self._unspaced.match(words, 1)))

    def is_all_of(self, words: str) -> bool:
        return bool(self._spaced.fullmatch(words) or (has_cjk(words) and self._unspaced.fullmatch(words, 1)))

    def removed_from(self, words: str) -> str:
        return self._spaced.sub(" _", self._unspaced.sub("_ ", words) if has_cjk(words) else words)


class Roles:
    """The names by which each kind of section goes. A name in two lists has the first one's role."""

    def __init__(self, **names: Cues) -> None:
        self._names = names
        self._any = reduce(or_, names.values())

    def named(self, words: str) -> str:
        if not self._any.is_all_of(words):
            return ""
        return next(role for role, cues in self._names.items() if cues.is_all_of(words))
