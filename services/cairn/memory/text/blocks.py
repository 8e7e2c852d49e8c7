"""Markdown's headings, fences and paragraphs, as CommonMark has them when lists and quotes are left as text.

One pattern, because the writer splits every note: markdown-it takes ten times as long. A test compares the two.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_END = r"[ \t]*+(?=\n|\Z)"
_OPENING = r"`{3,}+(?![^\n`]*+`)|~{3,}+"
_RULE = rf"(?:(?:-[ \t]*+){{3,}}+|(?:\*[ \t]*+){{3,}}+|(?:_[ \t]*+){{3,}}+){_END}"
_HASHES = r"\#{1,6}+(?![^ \t\n])"
_UNDERLINE = rf"(?:=++|-++){_END}"
_BLOCK = re.compile(
    rf"""^[ \t]*+(?:
        (?P<fence>{_OPENING}) [^\n]*+
        (?: \n(?![ \t]*+(?P=fence)(?:(?<=`)`*+|(?<=~)~*+){_END}) [^\n]*+ )*+ (?:\n[^\n]*+)?
      | (?P<rule>{_RULE})
      | (?P<hashes>{_HASHES}) (?P<name>[^\n]*+)
      | (?P<text> [^\n]++ (?: \n(?!{_END}|\ {{0,3}}+(?:{_UNDERLINE}|{_OPENING}|{_RULE}|{_HASHES})) [^\n]++ )*+ )
        (?: \n\ {{0,3}}+(?P<underline>{_UNDERLINE}) )?
    )""",
    re.MULTILINE | re.VERBOSE,
)


class Block(NamedTuple):
    text: str  # its lines, as written
    is_fence: bool
    level: int  # 0 for all but a heading
    name: str


def _without_closing_hashes(name: str) -> str:
    before = (name := name.rstrip(" \t")).rstrip("#")
    return (before if before[-1:] in " \t" else name).strip()


def blocks(text: str) -> Iterator[Block]:
    """The text's line ends are LF. Rules are left out."""
    for match in _BLOCK.finditer(text):
        if match.lastgroup == "name":
            yield Block(match[0], False, len(match["hashes"]), _without_closing_hashes(match["name"]))
        elif match.lastgroup == "underline":
            yield Block(match[0], False, 1 if match["underline"][0] == "=" else 2, match["text"].strip())
        elif match.lastgroup != "rule":
            yield Block(match[0], match.lastgroup == "fence", 0, "")
