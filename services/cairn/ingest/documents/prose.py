"""What a Markdown body says of itself. Expressions do it many times faster than a parser."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from cairn.contract.times import format_time, parse_time

_FENCE = re.compile(r"\n[ \t>]*+(`{3,}+(?=[^`\n]*+(?:\n|\Z))|~{3,}+)(?:.*?\n[ \t>]*+\1[`~]*+[ \t]*+(?=\n|\Z)|.*)", re.S)
_HEADING = re.compile(r"\n(?: {0,3}(#{1,6})[^\S\n]+([^\n]*+)|([^\n]++)\n(?:(=)={2,}|-{3,})[ \t]*(?=\n|\Z))")
LINK = re.compile(r"\[([^\[\]\n]*+)\]\(<?((?:[^()<>\n\"]|\([^()\n]*+\))*+)>?(?:\"[^\"\n]*+\")?\)")
_MARKS = re.compile(r"`|\*\*|\s#+$|\s\{#[\w-]+\}$|<!--.*?-->|</?(?:a|img|br|span)\b[^<>]*>")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_SPELT = [re.compile(rf"\b{order},? (?P<year>\d{{4}})\b", re.I) for order in (f"{_DAY} {_MONTH}", f"{_MONTH} {_DAY}")]


def without_fences(body: str) -> str:
    """With a line end before its first line, which lets an expression find the start of a line quickly."""
    return _FENCE.sub("\n", f"\n{body}") if "```" in body or "~~~" in body else f"\n{body}"


def fence_for(code: str) -> str:
    """One that nothing in the code closes."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])


def plain(line: str) -> str:
    return _MARKS.sub("", LINK.sub(r"\1", line.strip()[:1000])).strip(" \t!" if line.startswith("![") else None)


def first_heading(body: str) -> str:
    """Of the first level."""
    if body.startswith("# ", start := len(body) - len(body.lstrip("\n"))):
        return plain(body[start + 2 : start + 1000].partition("\n")[0])
    found = _HEADING.finditer(without_fences(body))
    return next((plain(each[2] or each[3] or "") for each in found if each[1] == "#" or each[4]), "")


def sections(body: str) -> Iterator[tuple[str, str]]:
    """Each heading in lower case, with the text up to the next. First comes what precedes them all."""
    prose, name, start = without_fences(body), "", 0
    for heading in _HEADING.finditer(prose):
        yield name, prose[start : heading.start()]
        name, start = plain(heading[2] or heading[3] or "").lower().lstrip("0123456789. ").rstrip(":"), heading.end()
    yield name, prose[start:]


def time_of(written: str) -> str | None:
    """None for 01/02/2024, which is ambiguous. A time with no offset is UTC, so that every clone agrees."""
    try:
        moment = datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$|Z$)", "", written.upper().replace("UTC", "Z")))
        return format_time(
            parse_time(moment.astimezone(UTC).isoformat() if moment.tzinfo else f"{moment.isoformat()}Z")
        )
    except (ValueError, OverflowError):
        pass
    if found := _YEAR_FIRST.search(written):
        year, month, day = map(int, found.groups())
    elif found := _SPELT[0].search(written) or _SPELT[1].search(written):
        year, month, day = int(found["year"]), _MONTHS.index(found["month"].lower()) + 1, int(found["day"])
    else:
        return None
    try:
        return format_time(parse_time(f"{year:04}-{month:02}-{day:02}"))
    except ValueError:
        return None
