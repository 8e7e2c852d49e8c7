"""Split a note into passages along its headings and code fences, and show a passage without its markup."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cairn.memory.text.blocks import blocks as blocks_of

# About 220 tokens of English, or 330 characters of Japanese: what a small embedding model reads well.
PASSAGE_BYTES = 1000
# Code is of little use in halves.
_FENCE_BYTES = 2 * PASSAGE_BYTES
_HEADING_CHARS = 120
# Splitting holds the writer. Past either of these a note is data, not a document, and is cut by size alone.
_LINES_MAX = 60_000
_PASSAGES_MAX = 8000

# Without these rules, `List<T>`, `C:\_x`, `&amp;` and an indented stack trace stay as they were written.
_UNREAD = ["escape", "entity", "code", "reference", "autolink"]
_INLINE = MarkdownIt("commonmark", {"html": False}).disable([*_UNREAD, "newline"])

_MAY_HAVE_HEADING = re.compile(r"^ {0,3}(?:#{1,6}\s|[=-]+\s*$)", re.MULTILINE)
_FENCE_LINE = re.compile(r"^[ \t]*+(`{3,16}+|~{3,16}+)[^`\n]*+$\n?", re.MULTILINE)
FRONT_MATTER = re.compile(r"---\n\w[\w -]*:.*?\n(?:---|\.\.\.)(?:\n|$)", re.DOTALL)
# `handlers[kind](request)` is no link, so its bracket is hidden behind a character that no text may hold.
_SUBSCRIPT, _BRACKET = re.compile(r"(?<=[A-Za-z0-9\])])\["), "\ufdd0"
# Where a long block may be cut, from the best place to the worst.
_CUTS = [re.compile(cut) for cut in (rb"\n", rb"[.!?] |\xe3\x80\x82", rb" ")]


class Passage(NamedTuple):
    heading: str  # the headings above it, joined
    text: str


def pieces(block: str, most: int = PASSAGE_BYTES) -> Iterator[str]:
    """The block whole if it has at most this many bytes, else cut to the size of passages."""
    data, start = block.encode(), 0
    while (left := len(data) - start) > most:
        # Even pieces, so that no scrap is left over.
        stop = start + min(PASSAGE_BYTES, left // -(-left // PASSAGE_BYTES) + PASSAGE_BYTES // 8)
        ends = ([match.end() for match in cut.finditer(data, (start + stop) // 2, stop)] for cut in _CUTS)
        stop = next((found[-1] for found in ends if found), stop)
        while data[stop] & 0xC0 == 0x80:
            stop -= 1
        yield data[start:stop].decode()
        start = stop
    yield data[start:].decode()


def _packed(blocks: list[tuple[str, bool]]) -> Iterator[str]:
    """Join neighbouring blocks while they fit. A fence stays whole if it can, and is closed in each piece if not."""
    held: list[str] = []
    size = 0
    for block, is_fence in blocks:
        parts = list(pieces(block, _FENCE_BYTES if is_fence else PASSAGE_BYTES))
        if is_fence and len(parts) > 1 and (fence := _FENCE_LINE.match(block)):
            parts = [parts[0], *(f"{fence[1]}\n{piece}" for piece in parts[1:])]
            parts = [*(f"{piece.rstrip()}\n{fence[1]}" for piece in parts[:-1]), parts[-1]]
        for piece in filter(str.strip, parts):
            length = len(piece.encode()) + 2
            if held and size + length > PASSAGE_BYTES:
                yield "\n\n".join(held)
                held, size = [], 0
            held.append(piece.strip("\n").rstrip())
            size += length
    if held:
        yield "\n\n".join(held)


def _sections(text: str) -> Iterator[tuple[list[str], list[tuple[str, bool]]]]:
    """Each run of blocks, with the headings above it. A heading with nothing at all below it has no blocks."""
    above: list[tuple[int, str]] = []
    blocks: list[tuple[str, bool]] = []
    if header := FRONT_MATTER.match(text):
        # Its closing line would make a heading of it.
        yield [], [(header[0].strip("-.\n"), False)]
        text = text[header.end() :]
    for block, is_fence, level, name in blocks_of(text):
        if not name or len(name) > _HEADING_CHARS or "\n" in name:
            blocks.append((block, is_fence))
            continue
        if blocks or (above and above[-1][0] >= level):
            yield [name for _, name in above], blocks
        above, blocks = [*(higher for higher in above if higher[0] < level), (level, name)], []
    if blocks or above:
        yield [name for _, name in above], blocks


def split(text: str) -> list[Passage]:
    """At least one passage. A memo, which is short and has no heading, is one passage exactly as written."""
    is_short = len(text.encode()) <= PASSAGE_BYTES
    if is_short and not _MAY_HAVE_HEADING.search(text.removeprefix("\ufeff")):
        return [Passage("", text)]
    lines = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    passages = [
        Passage(" > ".join(headings), piece)
        for headings, blocks in (_sections(lines) if lines.count("\n") <= _LINES_MAX else [([], [(lines, False)])])
        for piece in (_packed(blocks) if blocks else headings[-1:])
    ]
    if len(passages) > _PASSAGES_MAX:
        return [Passage("", piece) for piece in _packed([(lines, False)])]
    if not passages or (is_short and not any(passage.heading for passage in passages)):
        return [Passage("", text[:PASSAGE_BYTES])]
    return passages


def title_of(text: str) -> str | None:
    """Its heading, if it begins with one."""
    header = FRONT_MATTER.match(text)
    headings, _ = next(_sections(text[header.end() if header else 0 :][:PASSAGE_BYTES]), ([], []))
    return without_markup(headings[0]) if headings else None


def _is_emphasis(tokens: list[Token], index: int) -> bool:
    """Not the marks of `__init__`, `src/*.py` or `a*b*c`."""
    before = tokens[index - 1].content[-1:] if index else ""
    first = next((token.content for token in tokens[index + 1 : index + 4] if token.content), "")
    if tokens[index].markup[0] == "_":
        return " " in first
    return not re.match(r"[A-Za-z0-9/.]", before) and not first.startswith((".", "/"))


def _prose(text: str) -> str:
    if not re.search(r"[*_`\[]", text):
        return text
    tokens = _INLINE.parseInline(_SUBSCRIPT.sub(_BRACKET, text))[0].children or []
    parts, kept = [], []
    for index, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            kept.append("" if _is_emphasis(tokens, index) else token.markup)
            parts.append(kept[-1])
        else:
            parts.append(kept.pop() if token.type in ("em_close", "strong_close") else token.content)
    return "".join(parts).replace(_BRACKET, "[")


def without_markup(text: str) -> str:
    """Fences, emphasis, code marks and link targets go. Code stays as it is."""
    parts, start, opened = [], 0, ""
    for fence in _FENCE_LINE.finditer(text):
        if not opened or (fence[1].startswith(opened) and fence[0].strip() == fence[1]):
            parts.append((text[start : fence.start()], opened))
            start, opened = fence.end(), "" if opened else fence[1]
    parts.append((text[start:], opened))
    return "".join(part if code else "\n\n".join(map(_prose, part.split("\n\n"))) for part, code in parts).strip("\n")
