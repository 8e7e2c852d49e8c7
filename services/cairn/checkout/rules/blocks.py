"""A rule file cut into its list items, paragraphs, table rows and code blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cairn.contract.injected import BLOCKS

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n){0,50}?---[ \t]*$", re.MULTILINE)
_FENCE = re.compile(r"[\s>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})\s*([\w+-]*)")
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+")
_UNDERLINE = re.compile(r"\s*(?:=+|-{2,})\s*")
_RULER = re.compile(r"[-\s|:*_=]+")


@dataclass
class Block:
    first: int
    lines: list[str]
    heading: str
    # What introduces it: the item that it is nested in, or the paragraph before its list or code.
    lead: str = ""
    language: str | None = None  # of a code block, whose lines are those between the fences
    is_heading: bool = False

    @property
    def text(self) -> str:
        joined = "\n".join(self.lines)
        marker = _ITEM.match(joined) if self.language is None else None
        return joined[marker.end() if marker else 0 :].strip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _code(lines: Iterator[tuple[int, str]], fence: str) -> Iterator[str]:
    for _, line in lines:
        bare = line.strip("> \t")
        if bare.startswith(fence) and not bare.strip(fence[0]):
            return
        yield line


def _cut(text: str) -> Iterator[Block]:
    lines = enumerate(text.split("\n"), 1)
    heading, block = "", None
    for number, line in lines:
        fence, title = _FENCE.match(line), _HEADING.match(line)
        if block and len(block.lines) == 1 and _UNDERLINE.fullmatch(line) and not _ITEM.match(block.lines[0]):
            heading, block.is_heading = block.text, True
        blank = not line or _RULER.fullmatch(line)
        if block and (blank or fence or title or _ITEM.match(line) or line.lstrip().startswith(("|", "<!--"))):
            # The row above a table's ruler only names its columns.
            block.is_heading |= bool(blank) and "|" in line
            yield block
            block = None
        if fence:
            yield Block(number + 1, list(_code(lines, fence[1])), heading, language=fence[2].lower())
        elif title:
            heading = title[1].strip().rstrip("#").strip()
            yield Block(number, [line], heading, is_heading=True)
        elif line.lstrip().startswith("<!--"):
            end = BLOCKS.get(line.strip(), "-->")
            while end not in line:
                _, line = next(lines, (0, end))
        elif block:
            block.lines.append(line)
        elif not blank:
            block = Block(number, [line], heading)
    if block:
        yield block


def read_blocks(text: str) -> Iterator[Block]:
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    paragraph = ""
    items: list[Block] = []
    for block in _cut(text):
        if not block.text:
            continue
        line = block.lines[0]
        if block.language is not None or line.lstrip().startswith("|"):
            block.lead = items[-1].text if items else paragraph
        elif _ITEM.match(line):
            items = [item for item in items if _indent(item.lines[0]) < _indent(line)]
            block.lead = items[-1].text if items else paragraph
            items.append(block)
        else:
            paragraph, items = "" if block.is_heading else block.text, []
        yield block
