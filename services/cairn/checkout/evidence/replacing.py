"""What stands where cited text stood."""

import re
from itertools import islice

from cairn.checkout.evidence.finding import Wanted
from cairn.checkout.evidence.source import Source, Span, squeeze

# `RETRIES =`, `def refund(`, `timeout:`
_HEAD = re.compile(rb"[^\w=:(\n]*\w[^=:(\n]*[=:(]")


def _is_twin(source: Source, wanted: Wanted, span: Span) -> bool:
    """The very same text, which stood nearby all along."""
    is_same = source.flat.startswith(wanted.squeezed, span.start)
    return is_same and wanted.fits(source, source.at(span.start, len(wanted.squeezed)))


def _most_alike(source: Source, wanted: Wanted, first: int, last: int) -> Span | None:
    height = sum(1 for line in wanted.text.split(b"\n") if squeeze(line))
    best, most = None, 0.5
    for row in range(first, min(last, first + 50) + 1):
        span = source.of_rows(row, max(min(row + height - 1, last), row))
        if (share := wanted.likeness(source.written(row, span.last))) > most and not _is_twin(source, wanted, span):
            best, most = span, share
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
    spans = [span for span in islice(source.spans(squeeze(head[0])), 100) if source.says(span, head[0])]
    spans = [span for span in spans if not _is_twin(source, wanted, span)]
    if wanted.captured.get("twins") or (wanted.is_placed and len(spans) > 1):
        spans = [span for span in spans if gap and gap[0] <= span.first <= gap[1]]
    if not spans:
        return None
    row = min(spans, key=lambda span: (source.is_comment(span), abs(source.numbers[span.first] - wanted.line))).first
    return source.of_rows(row, min(row + wanted.text.strip().count(b"\n"), len(source.rows) - 1))
