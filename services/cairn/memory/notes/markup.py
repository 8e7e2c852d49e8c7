"""A note's Markdown as a tree of known elements, a page at a time. Raw HTML stays text."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cairn.contract.reading import Markup, MarkupKind
from cairn.memory.text.markdown import FRONT_MATTER

# Parsing holds a reader's thread, at about a microsecond a character for prose and many times that at worst.
PAGE_CHARS_MAX = 32_000
# The parser drops blocks that are nested deeper, so such a page is shown as it was written.
_BLOCK_DEPTH_MAX = 20
_DEPTH_MAX = 32
# A table's missing cells are filled in, so a small text can make very many.
_TOKENS_MAX = 50_000

_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": _BLOCK_DEPTH_MAX}).enable(["table", "strikethrough"])
_KINDS: dict[str, MarkupKind] = {
    "heading": "heading",
    "paragraph": "paragraph",
    "bullet_list": "list",
    "ordered_list": "list",
    "list_item": "item",
    "blockquote": "quote",
    "fence": "codeBlock",
    "code_block": "codeBlock",
    "hr": "rule",
    "table": "table",
    "tr": "row",
    "th": "headCell",
    "td": "cell",
    "em": "emphasis",
    "strong": "strong",
    "s": "struck",
    "code_inline": "code",
    "link": "link",
    "image": "image",
    "hardbreak": "break",
}
_SAFE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_TASK = re.compile(r"\[([ xX])\] ")
_LINE_END = re.compile(r"\r\n?|\n")
_FENCE = re.compile(r" {0,3}(?:`{3,40}|~{3,40})")
_TABLE_HEAD = re.compile(r"(?:[^\n]{1,2000}\n){2}")


class Rendered(NamedTuple):
    tree: list[Markup | str]
    stop: int
    # Where the code or table begins that goes on after `stop`.
    inside: int | None


def _element(token: Token, kind: MarkupKind) -> Markup:
    element: Markup = {"kind": kind, "children": [token.content] if token.content else []}
    target = str(token.attrs.get("href") or token.attrs.get("src") or "")
    if _SAFE.match(target):
        element["href"] = target
    if kind == "heading":
        element["level"] = int(token.tag[1])
    if token.type == "ordered_list_open":
        element["start"] = int(token.attrs.get("start", 1))
    if "style" in token.attrs:
        element["align"] = str(token.attrs["style"]).removeprefix("text-align:")
    return element


def _mark_task(item: Markup) -> None:
    first = next(iter(item["children"]), "")
    line = first["children"] if isinstance(first, dict) and first["kind"] == "paragraph" else item["children"]
    if line and isinstance(line[0], str) and (task := _TASK.match(line[0])):
        item["checked"], line[0] = task[1] != " ", line[0][task.end() :]


def _tree(blocks: list[Token]) -> list[Markup | str]:
    # An element that is left out is stood in for by its parent, which so gets its children.
    path: list[Markup] = [{"kind": "quote", "children": []}]
    for token in (each for block in blocks for each in (block.children or [] if block.type == "inline" else [block])):
        kind, parent = _KINDS.get(token.type.removesuffix("_open")), path[-1]
        if token.nesting < 0:
            path.pop()
            if token.type == "list_item_close":
                _mark_task(parent)
            continue
        element = _element(token, kind) if kind and not token.hidden and len(path) < _DEPTH_MAX else None
        if shown := element or ("\n" if token.type == "softbreak" else token.content):
            parent["children"].append(shown)
        if token.nesting > 0:
            path.append(element or parent)
    return path[0]["children"]


def _verbatim(text: str) -> list[Markup | str]:
    return [{"kind": "codeBlock", "children": [text]}]


def _opening(text: str, inside: int | None) -> str:
    """What makes the rest of a block read as that block."""
    found = None if inside is None else _FENCE.match(text, inside) or _TABLE_HEAD.match(text, inside)
    return found[0].removesuffix("\n") + "\n" if found else ""


def render(text: str, start: int, inside: int | None, chars: int) -> Rendered:
    """At most so many characters, ending between blocks unless one is longer than that."""
    head = FRONT_MATTER.match(text, 0, chars) if start == 0 else None
    start, stop = head.end() if head else start, min(start + chars, len(text))
    if stop < len(text):
        stop = text.rfind("\n", start, stop) + 1 or stop
    opening = _opening(text, inside)
    source = opening + text[start:stop]
    tokens, goes_on = _PARSER.parse(source), None
    if stop < len(text) and tokens:
        lines = [0, *(end.end() for end in _LINE_END.finditer(source))]
        places = [(at, lines[each.map[0]] - len(opening), each) for at, each in enumerate(tokens) if each.map]
        blocks = [(at, place) for at, place, each in places if each.level == 0]
        items = [place for _, place, each in places if each.level == 1 and each.type == "list_item_open"]
        last, cut = blocks[-1]
        # The last block may be unfinished, so it is left for the next page.
        if (cut := cut if cut > 0 else max(items, default=0)) > 0:
            stop = start + cut
            tokens = _PARSER.parse(opening + text[start:stop])
        elif tokens[last].type in ("fence", "table_open"):
            goes_on = inside if opening else start
    is_unreadable = len(tokens) > _TOKENS_MAX or any(each.level >= _BLOCK_DEPTH_MAX - 1 for each in tokens)
    tree = _verbatim(text[start:stop]) if is_unreadable else _tree(tokens)
    return Rendered([*(_verbatim(head[0]) if head else []), *tree], stop, goes_on)
