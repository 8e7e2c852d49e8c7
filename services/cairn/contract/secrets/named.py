"""Credentials that show by the name they are given to: `DB_PASSWORD=...`, `--token ...`, "the password is ..."."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from cairn.contract.secrets.extents import Sighting, value_end
from cairn.contract.secrets.values import (
    is_identifier,
    is_literal,
    is_name_in_code,
    looks_made_up,
    looks_random,
    unpunctuated,
)

# Each word has a pattern of its own, because `re` is fast only when a pattern begins with literal text.
_WORDS = {
    "pass": r"pass(?:w(?:or)?d|phrase|(?<=[_.-]pass))",
    "pwd": r"pwd(?<=[_.;]pwd)",
    "secret": r"secret",
    "token": r"token",
    "key": r"key(?:_base)?",
}
HINTS = tuple(_WORDS)
_WHAT = "a password or key"

_SIGN = r"""(?P<sign>
    (?:\\?["'`]|\*\*)?\]? [ \t]{0,8}+ (?::\ str\ =|=>|:=|[:=]) (?:\*\*(?=\ ))? [ \t]{0,8}+
    | \ is:?\  | > | \ ) (?=[^\s,;]{6}|["']\w)"""
_MENTIONS = {hint: re.compile(word + _SIGN, re.VERBOSE) for hint, word in _WORDS.items()}
_LAST_WORD = re.compile(f"(?:{'|'.join(_WORDS.values())})$")
_VALUE_CHARS = 256
_VALUE = re.compile(rf"""(?:\\?(?P<quote>["'`]))?(?P<value>[^\s"'`,;]{{6,{_VALUE_CHARS}}})""")
_NEXT_PART = re.compile(r"&\w{1,40}=|</|\\[nr]|\\$")
_PHRASE = re.compile(r"""(["'])(\w[^\n"']{11,200})\1""")

# The rest match what comes before the word, reversed, so that they are anchored and cheap.
_BEFORE_CHARS = 80


def _ending_in(*words: str) -> re.Pattern[str]:
    return re.compile(f"[._ -]?(?:{'|'.join(word[::-1] for word in words)})")


_SECRET_KEY = _ending_in("api", "access", "secret", "private", "signing", "account", "encryption", "master", "auth")
_OPEN_TOKEN = _ending_in("page", "next", "continuation", "cancel", "sync", "idempotency", "eos", "bos", "pad")
_OPEN_KEY = _ending_in("public", "pub", "publishable", "site", "cache", "idempotency", "host")
_PART_OF_NAME = re.compile(r"[\w-]")
_OPTION = re.compile(r"[a-z-]{0,24}--(?!\S)")
# Where a space alone gives a value: Dockerfiles, `aws configure set`, .netrc.
_SETTING = re.compile(r"\w{0,40} (?:vne|tes)\b| \S{1,60} nigol\b")
_SQL = re.compile(r" (?:htiw|nigol|detpyrcne|\S{1,40} (?:resu|elor))\b")


def _is_given(word: str, value: str, before: str) -> bool:
    """Whether the value is a credential, with nothing but the name to go by."""
    if word.startswith("key") and not _SECRET_KEY.match(before):
        return before.startswith("_") and not _OPEN_KEY.match(before) and looks_random(value)
    if not looks_made_up(value):
        return False
    if word == "token":
        # A bare "token" is as often an id, and ids are hashes and UUIDs.
        is_bare = not _PART_OF_NAME.match(before)
        return not (_OPEN_TOKEN.match(before) or (is_bare and is_identifier(value)))
    return True


def _is_spaced_setting(word: str, before: str, quote: str | None) -> bool:
    if word == "password" and quote == "'" and _SQL.match(before):
        return True
    return bool(_OPTION.match(before) or _SETTING.match(before))


def _holds(text: str, lowered: str, mention: re.Match[str], given: re.Match[str], value: str) -> bool:
    start, sign = mention.start(), mention["sign"]
    word, is_upper = lowered[start : mention.start("sign")], text[start : start + 3].isupper()
    is_password = word.startswith(("passw", "passp")) or (is_upper and word in ("pass", "pwd"))
    quote = given["quote"]
    before = lowered[max(0, start - _BEFORE_CHARS) : start][::-1]
    if sign == " " and not _is_spaced_setting(word, before, quote):
        return False
    if (
        sign == ">"
        and len(value) < _VALUE_CHARS - 1
        and not lowered.startswith("</", given.start("value") + len(value))
    ):
        return False
    may_be_code = not (quote or is_upper or (is_password and value[:1].isupper()))
    if may_be_code and is_name_in_code(value):
        return False
    if is_password and len(value) >= 6:
        # Quotes, or PASSWORD=, leave no doubt that even a plain word is the password itself.
        is_quoted = quote in ("'", '"') and text.startswith(quote, given.end()) and " is" not in sign
        is_number = len(bare := unpunctuated(value)) >= 6 and bare.isdigit()
        is_plain = (is_quoted and "password" not in value.lower()) or is_number or (sign == "=" and is_upper)
        if is_plain and is_literal(value):
            return True
    if is_upper and word == "token" and sign == "=":
        return looks_made_up(value) and not _OPEN_TOKEN.match(before)
    return _is_given(word, value, before)


def _sighting(text: str, lowered: str, mention: re.Match[str], limit: int) -> Sighting | None:
    takes_phrase = "=" in mention["sign"] and mention[0].startswith("passphrase")
    if takes_phrase and (phrase := _PHRASE.match(text, mention.end(), limit)):
        return Sighting(_WHAT, *phrase.span(2), phrase[1], value_end) if is_literal(phrase[2]) else None
    if not (given := _VALUE.match(text, mention.end(), limit)):
        return None
    start, value = given.start("value"), _NEXT_PART.split(given["value"], maxsplit=1)[0]
    if not _holds(text, lowered, mention, given, value):
        return None
    return Sighting(_WHAT, start, start + len(value), text[mention.end() : start], value_end)


def assigned(hint: str, text: str, lowered: str) -> Iterator[Sighting]:
    """The credentials that the text gives to names that end in the hint's word."""
    # A value is read no further than the next mention, so that no text is read again and again.
    for mention, following in pairwise(chain(_MENTIONS[hint].finditer(lowered), [None])):
        if mention and (found := _sighting(text, lowered, mention, following.end() if following else len(text))):
            yield found


def names_its_secret(attribute: str, text: str) -> bool:
    """Whether a fact, such as one of `db.password`, gives the credential that it names."""
    lowered = attribute.lower()
    if not (word := _LAST_WORD.search(lowered)):
        return False
    value = text.strip()
    if len(value.split(maxsplit=1)) != 1:
        return False
    value = value[:256].strip("\"'`")
    if word[0].startswith(("passw", "passp")) and len(value) >= 6 and value.isdigit():
        return True
    return _is_given(word[0], value, lowered[: word.start()][::-1])
