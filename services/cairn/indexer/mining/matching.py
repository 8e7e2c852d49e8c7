"""Lists of cue phrases, compiled so that a text is searched for all of them in one pass."""

import re
from collections import defaultdict
from functools import cached_property

_LETTERS = "a-z0-9_äöüß"
_LEADING_CHOICE = re.compile(r"\(([^()]+)\)(?![?*])(.*)")
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_LINK_TARGET = re.compile(r"\]\([^)\s]{0,500}+\)|https?://[!-~]++")
_CODE_SPAN = re.compile(r"`++[^`]{1,400}+`++")


def fold(text: str) -> str:
    """As cues read it: in lower case, on one line, after a space. Every character moves up by that one place."""
    return " " + text.replace("İ", "i").lower().replace("’", "'").replace("\n", " ")


def words_of(text: str) -> str:
    """Folded, and without what is not the writer's prose: code spans, addresses and emphasis marks."""
    if "`" in text:
        text = _CODE_SPAN.sub("§", text)
    if "/" in text:
        text = _LINK_TARGET.sub("", text)
    return fold(text).replace("*", "").replace("[", "").replace("]", "")


def has_cjk(text: str) -> bool:
    return not text.isascii() and _CJK.search(text) is not None


def _phrases(lists: tuple[str, ...]) -> list[str]:
    phrases = []
    for phrase in filter(None, map(str.strip, re.split(r"[;\n]", "\n".join(lists)))):
        choice = _LEADING_CHOICE.fullmatch(phrase)
        phrases += [first + choice[2] for first in choice[1].split("|")] if choice else [phrase]
    return [re.sub(r"(?<!\\)\((?!\?)", "(?:", phrase).replace("~", ".{0,40}?") for phrase in phrases]


def _either(phrases: list[str]) -> str:
    """Grouped by first letter, as the regex engine tries alternatives one by one."""
    groups = defaultdict(list)
    for phrase in phrases:
        first = phrase[0] if phrase[0].isalpha() and phrase[1:2] not in ("?", "*", "+") else ""
        groups[first].append(phrase[len(first) :])
    return "|".join(f"{first}(?:{'|'.join(rests)})" for first, rests in groups.items()) or "(?!)"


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
        # Beginning with a character class lets the engine skip the insides of words.
        return re.compile(f"[^{_LETTERS}]({_either(_phrases(self._lists[:2]))})(?:(?![{_LETTERS}])|(?<![{_LETTERS}]))")

    @cached_property
    def _unspaced(self) -> re.Pattern[str]:
        return re.compile(f"({_either(_phrases(self._lists[2:]))})")

    def find(self, words: str) -> tuple[int, int] | None:
        found = self._spaced.search(words) or (self._unspaced.search(words) if has_cjk(words) else None)
        return found.span(1) if found else None

    def within(self, words: str) -> bool:
        return self.find(words) is not None

    def opens(self, words: str) -> bool:
        return bool(self._spaced.match(words) or (has_cjk(words) and self._unspaced.match(words, 1)))

    def is_all_of(self, words: str) -> bool:
        return bool(self._spaced.fullmatch(words) or (has_cjk(words) and self._unspaced.fullmatch(words, 1)))

    def removed_from(self, words: str) -> str:
        words = self._spaced.sub(" _", words)
        return self._unspaced.sub("_", words) if has_cjk(words) else words
