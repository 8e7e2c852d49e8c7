"""A note's text as its header's fields, its prose, and the places that it points to."""

import re
from typing import NamedTuple

from cairn.memory.text.blocks import blocks

_HEADER = re.compile(r"\s*+(---|\+\+\+)[ \t]*+\n(?=[^\n:=]{1,80}[:=]|#)(.*?)\n(?:\1|\.\.\.)[ \t]*+(?:\n|\Z)", re.DOTALL)
_HEADER_CHARS_MAX = 64_000
_FIELD = re.compile(r"^(\w[\w -]{0,40}+)[:=](.*+(?:\n(?:[ \t]++|- ).*+)*+)", re.MULTILINE)
_ITEM = re.compile(r"^[ \t]*+(?:- ++(?:name: )?|name: )(.++)", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_SPAN = re.compile(r"(`{1,4}+)([^`\n]{1,400}+)\1")
_WIKILINK = re.compile(r"\[\[([^\[\]\n|#\\]{0,300}+)(?:#[^\[\]\n|]{0,300}+)?(?:\\?\|([^\[\]\n]{0,300}+))?\]\]")
_LINK = re.compile(r"\[([^\[\]]{0,300}+)\](?:\(<?([^()<>\s]{0,2000}+)[^()\n]{0,300}+\)|\[[^\[\]\n]{0,100}+\])")
_DEFINITION = re.compile(r"\n {0,3}\[[^\[\]\n]{1,300}+\]: *+<?([^\s>]*+).*+")
_URL = re.compile(r"https?://[^\s<>\"'`)\]]++")
_MARKS = re.compile(r"</?[a-zA-Z][^<>\n]{0,600}+>|\*\*|[\[\]]")
_LIST_ITEM = re.compile(r"[ \t]*+(?:[-*+]|\d+[.)]) ")
# Stands for what was taken out, so that the words round it do not join up.
GAP = "…"


class Body(NamedTuple):
    prose: str  # with a code span of one word kept, in its marks
    wikilinks: list[str]
    addresses: list[str]


def key_of(written: str) -> str:
    return re.sub(r"[ _-]", "", written).lower()


def _values(written: str) -> list[str]:
    first, _, below = written.strip(" \t").partition("\n")
    first = first.partition(" #")[0].strip()
    if first.startswith("[") and not re.match(r"\[\[[^\[]|\[[^\]]*+\]\(", first):
        values = f"{first} {below}".strip().removeprefix("[").removesuffix("]").split(",")
    else:
        values = [first] if first else _ITEM.findall(below)
    return [value for each in values if (value := each.strip().strip("\"'")) not in ("", "|", ">", "|-", ">-", "~")]


def parted(text: str) -> tuple[dict[str, list[str]], str]:
    """The simple keys of its front matter, and what follows it."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " ")
    if not (header := _HEADER.match(text, 0, _HEADER_CHARS_MAX)):
        return {}, text
    return {key_of(key): _values(value) for key, value in _FIELD.findall(header[2])}, text[header.end() :]


def _is_indented_code(block: str) -> bool:
    return block.startswith(("    ", "\t")) and not _LIST_ITEM.match(block)


def read(markdown: str) -> Body:
    wikilinks: list[str] = []
    addresses: list[str] = []

    def wikilink(match: re.Match[str]) -> str:
        wikilinks.append(match[1])
        return match[2] or match[1].rpartition("/")[2]

    def link(match: re.Match[str]) -> str:
        addresses.append(match[2] or "")
        return match[1]

    kept = (block.text for block in blocks(markdown) if not block.is_fence and not _is_indented_code(block.text))
    prose = _COMMENT.sub(GAP, "\n" + "\n\n".join(kept))
    prose = _SPAN.sub(lambda span: GAP if " " in span[2] or "[" in span[2] else f"`{span[2]}`", prose)
    addresses += _DEFINITION.findall(prose)
    prose = _LINK.sub(link, _WIKILINK.sub(wikilink, _DEFINITION.sub("\n", prose)))
    addresses += [url.rstrip(".,;:!?*") for url in _URL.findall(prose)]
    return Body(_MARKS.sub("", _URL.sub(GAP, prose)), wikilinks, addresses)


def unlinked(value: str) -> str:
    """The name in a field's value."""
    return _LINK.sub(r"\1", _WIKILINK.sub(lambda link: link[1].rpartition("/")[2], value)).strip("`* ")


def wikilinks_in(fields: dict[str, list[str]]) -> list[str]:
    return [link[0] for values in fields.values() for value in values for link in _WIKILINK.findall(value)]
