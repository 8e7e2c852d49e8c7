"""The issues that a pull request says it closes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from cairn.ingest.github.repository import NAME, Repository

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_KEYWORD = r"(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)"
_CLOSES = re.compile(
    rf"{_KEYWORD}(?::[ \t]*|[ \t]+)(?:(?P<short>{NAME})?#|GH-|https?://(?:www\.)?(?P<long>[\w.-]+/{NAME})/issues/)"
    r"(?P<number>[1-9]\d{0,9})\b",
    re.IGNORECASE | re.ASCII,
)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(code|pre)\b.*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt()


def _prose(markdown: str) -> Iterator[str]:
    """Without code or emphasis, and with each link's address before its words."""
    for block in _parser().parse(markdown):
        for token in block.children or [block]:
            if token.type in ("text", "html_inline", "html_block"):
                yield token.content
            elif token.type == "link_open":
                yield f"{token.attrs['href']}\n"
            elif token.tag not in ("em", "strong"):
                yield "\n"


def closed_issues(repository: Repository, *texts: str) -> list[str]:
    """The sources of their notes."""
    found = []
    for markdown in texts:
        if re.search("clos|fix|resolv", markdown, re.IGNORECASE) and re.search(r"(?i:#|GH-|/issues/)\d", markdown):
            for match in _CLOSES.finditer(_HIDDEN.sub("\n", "".join(_prose(markdown)))):
                address = match["long"] or f"{repository.host}/{match['short'] or repository.name}"
                found.append(f"{address.lower()}/issues/{match['number']}")
    return list(dict.fromkeys(found))
