"""What to keep of cited text, so that it can be found again without git."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

from cairn.checkout.evidence.finding import Wanted, digest_of, surroundings
from cairn.checkout.evidence.showing import shorten, shown, without_secrets
from cairn.checkout.evidence.source import Source, Span, squeeze, to_hex
from cairn.contract.errors import CairnError

if TYPE_CHECKING:
    from cairn.contract.evidence import Capture, Evidence

# Longer text is kept as a digest and its beginning.
TEXT_CHARS_MAX = 2000
_VISIBLE = re.compile(r"[\w!-~]")


def _quoted(source: Source, cited: Evidence) -> Span:
    spans = Wanted({"path": source.path, "quote": cited["quote"], "captured": {"isComment": True}}).matches(source)
    if not spans:
        quote = shorten(without_secrets(cited["quote"]), 80)
        raise CairnError(f"{source.path} does not hold the quote {quote!r}. Quote whole words, as the file has them.")

    def rank(span: Span) -> tuple[int, bool, bool]:
        first, last = source.lines_of(span)
        low, high = cited.get("lines", (first, last))
        return max(low - last, first - high, 0), source.is_comment(span), not source.ends_code(span)

    return min(spans, key=rank)


def _ranged(source: Source, low: int, high: int) -> Span:
    total = len(source.lines) - (not source.lines[-1])
    if high > total:
        raise CairnError(f"{source.path} has no line {high}: it ends at line {total}.")
    first, last = bisect_left(source.numbers, low), bisect_right(source.numbers, high) - 1
    if first > last:
        raise CairnError(f"{source.path} has nothing to cite in lines {low} to {high}: they are blank.")
    return source.of_rows(first, last)


def capture_text(source: Source, cited: Evidence) -> Capture:
    span = _quoted(source, cited) if "quote" in cited else _ranged(source, *cited["lines"])
    lines = source.lines_of(span)
    exact, safe = source.cut(span)[1].decode(), shown(source, *lines)
    text = shorten(without_secrets(exact) if exact in safe else safe, TEXT_CHARS_MAX)
    captured: Capture = {"lines": list(lines), "text": text if _VISIBLE.search(text) else ascii(text[:100])}
    if captured["text"] != exact and "quote" not in cited:
        squeezed = squeeze(exact.encode())
        captured |= {"digest": digest_of(squeezed), "size": len(squeezed)}
    captured |= surroundings(source, span)
    captured["sketch"] = to_hex(source.sketch)
    wanted = Wanted({**cited, "captured": captured})
    if twins := [each for each in wanted.matches(source) if each != span]:
        captured |= {"twins": len(twins), "rival": max(wanted.score(source, each) for each in twins)}
    return captured
