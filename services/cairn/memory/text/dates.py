"""The days that a query names: `2026-03-07`, `7 March 2026`, `in March`, `last week`, `three days ago`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_MONTH_NAMES = """january|jan|januar|janvier|enero february|feb|februar|février|febrero march|mar|märz|mars|marzo
    april|apr|avril|abril may|mai|mayo june|jun|juni|juin|junio july|jul|juli|juillet|julio august|aug|août|agosto
    september|sept|sep|septembre|septiembre october|oct|oktober|octobre|octubre november|nov|novembre|noviembre
    december|dec|dezember|décembre|diciembre"""
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(), 1) for name in names.split("|")}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH, _YEAR = f"(?P<month>{'|'.join(_MONTHS)})\\b\\.?", r"(?P<year>(?:19|20)\d\d)"
_DAY, _UNIT = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", f"(?P<unit>{'|'.join(_DAYS_IN)})s?"
_FORMS = [
    # With a time of day, it is the stamp on a pasted log line.
    re.compile(rf"(?<![a-z0-9_./-]){form}(?![a-z0-9_]|[-/:]\d|,? \d\d:\d\d:)")
    for form in (
        rf"{_YEAR}[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d))?",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?",
        rf"{_DAY} (?:of |de )?{_MONTH}(?:,? ?(?:de )?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of |de )?{_YEAR}",
        # Alone, these may be a verb or a number.
        rf"(?:in|during|of|last|im|en) {_MONTH}",
        rf"(?:in|during|of|im jahr|en) {_YEAR}",
    )
]
_AGO = re.compile(rf"\b(?P<count>\d{{1,3}}|one|{'|'.join(_NUMBERS)}) {_UNIT} ago\b")
_LATELY = re.compile(
    rf"\b(?:(?P<which>last|past|this) (?:{_UNIT}|(?P<weekday>{'|'.join(_WEEKDAYS)}))|(?:yester|to)day)\b"
)


class Period(NamedTuple):
    first: date
    days: int


def _calendar(parts: dict[str, str | None], today: date) -> Period:
    month = (_MONTHS.get(name) or int(name)) if (name := parts.get("month")) else None
    day = int(parts.get("day") or 1)
    # Without a year, the latest that is not in the future.
    year = int(parts.get("year") or today.year - ((month or 1, day) > (today.month, today.day)))
    first = date(year, 1 if month is None else month, day)
    if parts.get("day"):
        return Period(first, 1)
    following = (first + timedelta(31)).replace(day=1) if month else first.replace(year=year + 1)
    return Period(first, (following - first).days)


def _relative(text: str, today: date) -> Iterator[Period]:
    def back(days: int, length: int) -> Iterator[Period]:
        with suppress(OverflowError):
            yield Period(today - timedelta(days), length)

    for match in _AGO.finditer(text):
        count, unit = match["count"].replace("one", "a"), _DAYS_IN[match["unit"]]
        yield from back((int(count) if count.isdigit() else _NUMBERS.index(count) + 1) * unit + unit // 2, unit)
    for match in _LATELY.finditer(text):
        if match["weekday"]:
            yield from back((today.weekday() - _WEEKDAYS.index(match["weekday"]) - 1) % 7 + 1, 1)
        elif match["unit"]:
            # "Last week" may be the last seven days or the week before this one.
            days = _DAYS_IN[match["unit"]] * (2 if match["which"] == "last" else 1)
            yield from back(days, days + 1)
        else:
            yield from back(match[0] == "yesterday", 1)


def periods(query: str, today: date) -> list[Period]:
    text = query.lower()
    found = list(_relative(text, today))
    for form in _FORMS:
        for match in form.finditer(text):
            with suppress(ValueError, OverflowError):  # such as 31 February
                found.append(_calendar(match.groupdict(), today))
        # A later form must not read part of a date again.
        text = form.sub("\0", text)
    return found
