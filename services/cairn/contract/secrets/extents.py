"""Where a credential ends. Recognising one takes only its start, but redacting it takes all of it."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple


class Sighting(NamedTuple):
    what: str
    start: int
    # The end of the part that gave it away.
    seen: int
    # What opens it, such as `"` or `\"`, if it is quoted.
    quote: str
    end_in: Callable[[str, "Sighting"], int]


# Compiled on first use: most processes never meet most patterns.
compiled = cache(re.compile)

_TOKEN = r"(?:[A-Za-z0-9_-]++|[.=](?=[A-Za-z0-9]))*+=*+"
# A password may hold an "@"; the host follows the last one.
_LOGIN = r"""(?:@[^\s/@"',?#]*+(?=@))*+"""
# Punctuation belongs to the value unless it starts the next setting, a closing tag, or an escaped line.
_BARE = r"""(?x)(?:
    [^\s"'`,;&<\\]++ | [,;&](?![\w.-]{1,40}+[=:]|[\s"'`&\\)\]}]|$) | <(?!/) | \\(?![nrt"'\\\s]|$) | ["'`](?=\w)
    )*+"""
_QUOTED_CHARS_MAX = 1024
_OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}

_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
# Lines of a key may be indented, quoted, numbered, timed or escaped.
_MARGIN = r"(?:\\++[rnt]|(?<=\d)[TZ]|[^A-Za-z]){0,64}?"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+"
_GUTTER = r"(?:[\d:.-]{10}T[\d:.]{8,20}Z)?[ \t\d>|#→]{0,64}+"
_LAST_LINE = rf"(?:\r?\n|(?:\\++[rn]){{1,2}}){_GUTTER}{_BASE64}{{1,19}}+(?! ?[A-Za-z]|[-:])"
_KEY_LINES = rf"{_BASE64}*+(?:{_MARGIN}(?:{_KEY_HEADER}|{_BASE64}{{20,}}+))*+(?:{_LAST_LINE})?"
_KEY_BLOCK = r"(?:[^-]++|-(?!----(?:BEGIN|END) ))*+-----END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-{0,5}"


def _run(pattern: str, text: str, start: int) -> int:
    match = compiled(pattern).match(text, start)
    return match.end() if match else start


def token_end(text: str, sighting: Sighting) -> int:
    return _run(_TOKEN, text, sighting.seen)


def login_end(text: str, sighting: Sighting) -> int:
    return _run(_LOGIN, text, sighting.seen)


def key_end(text: str, sighting: Sighting) -> int:
    """The end of a private key's END line, or of its base64 if it is cut short."""
    return _run(f"{_KEY_BLOCK}|{_KEY_LINES}", text, sighting.seen)


def _closing_quote(text: str, sighting: Sighting) -> int | None:
    mark = sighting.quote[-1]
    # Within a JSON string, a quote that belongs to the value is escaped twice.
    escaped = rf"\\.|{mark}{mark}" if sighting.quote == mark else rf"\\\\\\.|\\[^\n{mark}]"
    pattern = rf"(?:[^\n\\{mark}]|{escaped}){{1,{_QUOTED_CHARS_MAX}}}+(?={re.escape(sighting.quote)})"
    match = compiled(pattern).match(text, sighting.start)
    return match.end() if match else None


def value_end(text: str, sighting: Sighting) -> int:
    """The closing quote of a value, or the end of its word without the sentence's own punctuation."""
    if sighting.quote and (end := _closing_quote(text, sighting)):
        return end
    word = text[sighting.start : _run(_BARE, text, sighting.seen)]
    unopened = "".join(closer for closer, opener in _OPENERS.items() if opener not in word)
    return sighting.start + len(word.rstrip("." + unopened) or word)
