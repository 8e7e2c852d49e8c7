"""What stands where cited text stood."""

import re

from cairn.checkout.evidence.finding import Wanted
from cairn.checkout.evidence.source import Source, Span, squeeze

_WORD = re.compile(rb"[\w\x80-\xff]+")
# `RETRIES =`, `def refund(`, `timeout:`
_HEAD = re.compile(rb"[^=:(\n]*\w[^=:(\n]*[=:(]")


def _most_alike(source: Source, wanted: Wanted, first: int, last: int) -> Span | None:
    words = set(_WORD.findall(wanted.text))
    height = sum(1 for line in wanted.text.split(b"\n") if squeeze(line))
    best, most = None, 0.5
    for row in range(first, min(last, first + 50) + 1):
        end = max(min(row + height - 1, last), row)
        found = set(_WORD.findall(b" ".join(map(source.line, range(row, end + 1)))))
        if (share := 2 * len(words & found) / (len(words) + len(found) or 1)) > most:
            best, most = source.of_rows(row, end), share
    return best


def replacement(source: Source, wanted: Wanted) -> Span | None:
    """None if it is simply gone."""
    gap = wanted.gap(source)
    if gap:
        first, last, is_tight = gap
        if is_tight and first <= last and (wanted.before or wanted.after):
            return source.of_rows(first, last)
        if alike := _most_alike(source, wanted, first, last):
            return alike
    # The same name given another value, or the same text commented out.
    head = _HEAD.match(wanted.text.lstrip())
    if not head:
        return None
    spans = [span for span, _ in zip(source.spans(squeeze(head[0])), range(100), strict=False)]
    spans = [span for span in spans if source.says(span, head[0])]
    if wanted.captured.get("twins") or (wanted.is_placed and len(spans) > 1):
        spans = [span for span in spans if gap and gap[0] <= span.first <= gap[1]]
    if not spans:
        return None
    row = min(spans, key=lambda span: (source.is_comment(span), abs(source.numbers[span.first] - wanted.line))).first
    return source.of_rows(row, min(row + wanted.text.strip().count(b"\n"), len(source.rows) - 1))
