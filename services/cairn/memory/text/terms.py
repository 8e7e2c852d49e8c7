"""Text into the terms of the keyword index. A change here needs a new store format, which indexes everything again."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise, repeat

import Stemmer

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: written without spaces, or with particles joined on.
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = f"\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u3096\u309d-\u30fa\u30fc-\u30ff\uac00-\ud7a3{_HAN}"
# Python's \w leaves out the vowel signs of Hebrew, Arabic and the scripts of India.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = f"(?:[^\\W{UNSPACED}]++|[{_MARKS}])++"
_TOKEN = re.compile(
    f"[{UNSPACED}]+|{_WORD}(?:(?:[-./\\\\:@'’]|::){_WORD})*+(?:\\+\\+|#(?!\\w))?|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
is_unspaced = re.compile(f"[{UNSPACED}]").match
# These are often a word alone.
_SINGLES = re.compile(f"[{_HAN}\uac00-\ud7a3]")
_CLITIC = re.compile(r"['’](?:s|d|m|ll|re|ve)$|^(?:[cdjlmnst]|qu|dell|all)['’]", re.IGNORECASE)
# An identifier is taken apart level by level: a path, a dotted name, a joined name, its capitals and digits.
_LEVELS = [
    re.compile(level)
    for level in (
        r"[/\\:@]+",
        r"\.(?!\d)|(?<!\d)\.",
        r"[-_]+",
        r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)|(?<=\d)(?=[A-Za-z]{2})",
    )
]
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_VERSION = re.compile(r"[vV]?((\d+\.\d+)(?:\.\d+)?)")
# Its letters and digits are no words.
is_hash = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}").fullmatch
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_JOINTS = re.compile(r"[-_./\\:@'’]")
_NUMBERS_JOINED = re.compile(r"[-_./\\:@](?<=\d.)[-_./\\:@]*+(?=\d)")
_IDENTIFIER = re.compile(r"[A-Za-z]-?\d|[a-z][A-Z]|[A-Za-z]{2}[_./:]+[A-Za-z]|^[A-Z]{4,}$")
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f]")
_STEMMERS = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
_TERM_CHARS = 64
_TOKEN_CHARS_CACHED = 80
_RUNS_CACHED = 100_000
# No token begins or ends with one of these.
_PUNCTUATION = ".,;:!?()[]{}*\"'`"

_local = threading.local()


def script_of(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _stem(word: str) -> str:
    if not (language := "english" if word.isascii() else _STEMMERS.get(script_of(word))):
        return word
    # A stemmer keeps state, so each thread has its own.
    stemmers = vars(_local)
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(language, 0)
    return str(stemmers[language].stemWord(word))


def _unaccented(word: str) -> str:
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))


def _with_points(name: str) -> str:
    return ".".join("".join(_JOINTS.split(part)) for part in _NUMBERS_JOINED.split(name))


def _term(name: str) -> str:
    """`getUserById` and `get_user_by_id` are one term. `1.2` and `12` are two."""
    if not name.isalnum():
        name = "".join(_JOINTS.split(name)) if _NUMBERS_JOINED.search(name) is None else _with_points(name)
    word = name.casefold()[:_TERM_CHARS]
    # No English ending is a digit.
    if word.isascii():
        return _stem(word) if word[-1:].isalpha() else word
    return _stem(_unaccented(word)) if script_of(word) == "LATIN" else _unaccented(_stem(word))


def _whole_and_parts(name: str, level: int = 0) -> tuple[str, ...]:
    if name.isdecimal() or (name.isalpha() and name[1:].islower()):
        return (_term(name),)
    # Not stemmed, or a short one that ends in `e` would no longer be a hash.
    if is_hash(name) or _UUID.fullmatch(name):
        return (name.replace("-", "").lower()[:_TERM_CHARS],)
    if version := _VERSION.fullmatch(name):
        return tuple(map(_term, dict.fromkeys(version.groups())))
    for depth in range(level, len(_LEVELS)):
        if len(parts := _LEVELS[depth].split(name)) > 1 and len(parts := list(filter(None, parts))) > 1:
            inner = _remembered_part if len(name) <= _TOKEN_CHARS_CACHED else _whole_and_parts
            return (_term(name), *chain.from_iterable(map(inner, parts, repeat(depth + 1))))
    return (_term(name),)


def _analyse(token: str) -> tuple[str, ...]:
    if is_unspaced(token):
        return (*map("".join, pairwise(token)), *_SINGLES.findall(token)) or (token,)
    if "'" in token or "’" in token:
        token = _CLITIC.sub("", token) or token
    return tuple(filter(None, _whole_and_parts(token)))


_remembered = lru_cache(maxsize=50_000)(_analyse)
_remembered_part = lru_cache(maxsize=10_000)(_whole_and_parts)


def terms_of(token: str) -> tuple[str, ...]:
    return _remembered(token) if len(token) <= _TOKEN_CHARS_CACHED else _analyse(token)


def is_identifier(token: str) -> bool:
    """Such as `E4012`, `SIGSEGV`, `getUser` or `retry.py`, and not `1984`, `well-known` or `Paris`."""
    return bool(_IDENTIFIER.search(token))


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def tokens(text: str) -> list[str]:
    """Words, identifiers and runs of unspaced script, as they were written."""
    return _TOKEN.findall(unicodedata.normalize("NFKC", without_colour(text)))


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(terms_of, tokens(text))))


class _Spelt(dict[str, str]):
    """The terms of each run of text between spaces, each followed by a space."""

    def __missing__(self, run: str) -> str:
        if (core := run.strip(_PUNCTUATION)) != run:
            spelt = self[core]
        else:
            is_one = run.isascii() and (run.isalnum() or _TOKEN.fullmatch(run))
            spelt = " ".join([*(_analyse(run) if is_one else terms(run)), ""])
        if len(run) <= _TOKEN_CHARS_CACHED:
            if len(self) >= _RUNS_CACHED:
                self.clear()
            self[run] = spelt
        return spelt


_spelt = _Spelt()


def spaced_terms(text: str) -> str:
    """The same as `terms`, as one text. Most runs come again and again, so this seldom leaves C."""
    return "".join(map(_spelt.__getitem__, text.split()))
