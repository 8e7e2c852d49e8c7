"""A note with its signs of trouble and remedy, and the excerpts that a lesson quotes from it."""

import re
from collections.abc import Iterator, Sequence

from cairn.indexer.mining.rules.finding import EXCERPT_CHARS, Finding
from cairn.indexer.mining.rules.matching import Cues, fold, has_cjk, words_of
from cairn.indexer.mining.rules.outline import Unit, clipped, excerpt, outline
from cairn.indexer.mining.rules.remedy_cues import FIXING
from cairn.indexer.mining.rules.section_cues import ROLES
from cairn.indexer.mining.rules.signs import Sign, remedy_in, trouble_in
from cairn.indexer.mining.rules.trouble_cues import BECAUSE

_TITLE_CHARS = 200
# Trouble told within so many sentences of the title is the trouble that the title names.
_TITLE_REACH = 12
_LEAD_CHARS = 300


def _is_topic(title: Unit) -> bool:
    """Not "Showing errors in a form", which names no one error."""
    return not re.search(r"\b(?:error|exception|failure|warning|timeout|bug)s\b", title.words) or FIXING.within(
        title.words
    )


def _without_references(units: list[Unit]) -> Iterator[Unit]:
    """The titles of other writings tell nothing of this one."""
    is_listing = False
    for unit in units:
        is_listing = unit.role == "afterword" or (is_listing and unit.kind != "heading")
        if not (is_listing and "](" in unit.text):
            yield unit


class Reading:
    def __init__(self, title: str, text: str) -> None:
        units = list(_without_references(outline(text, ROLES)))
        title = clipped(title.strip(), _TITLE_CHARS)
        # A note that was given no title goes by its first words.
        if title and not (units and title.rstrip("…. ")[:40] in text[:200] and units[0].text[:12] in f"{title}\n"):
            units.insert(0, Unit("heading", title, words_of(title), level=1))
        self.units = units
        self.trouble = [Sign.NONE if unit.role else trouble_in(unit) for unit in units]
        for index, unit in enumerate(units[:-1]):
            if unit.role == "symptom":
                self.trouble[index + 1] = Sign.CLEAR
        self.is_about_trouble = bool(units and units[0].kind == "heading" and self.trouble[0]) and _is_topic(units[0])
        self._remedies: dict[int, Sign] = {}

    def remedy(self, index: int) -> Sign:
        if index not in self._remedies:
            unit = self.units[index]
            self._remedies[index] = Sign.NONE if unit.role else remedy_in(unit)
        return self._remedies[index]

    def says(self, phrases: Cues, span: Sequence[int]) -> bool:
        return any(phrases.within(self.units[index].words) for index in span)

    def quote(self, span: Sequence[int], is_output: bool = False) -> str:
        return excerpt((self.units[index] for index in span), is_output)

    def has_code(self, span: range) -> bool:
        return any(unit.kind == "code" or "`" in unit.text for unit in self.units[span.start : span.stop])

    def is_shown(self, index: int) -> bool:
        """Whether it is output, or a quotation of it."""
        if index >= len(self.units):
            return False
        unit = self.units[index]
        return unit.kind == "code" or unit.text[:1] == ">" or unit.text[:1] == unit.text[-1:] == "`"

    def symptoms(self, span: range) -> list[int]:
        """What tells of the trouble, with the output that it introduces and the sentence that leads up to it."""
        told = [index for index in span if self.trouble[index] and (index or self.units[0].kind != "heading")][:6]
        kept = {*told, *(index + 1 for index in told if self.is_shown(index + 1))}
        # "A strange problem" is followed by what it is, and "that gave an error" follows what did.
        kept.update(index + 1 for index in told[:2] if index + 1 in span and not self.units[index + 1].opens)
        kept.update(
            index - 1
            for index in told[:1]
            if index - 1 in span and not self.units[index - 1].level and len(self.units[index - 1].text) < _LEAD_CHARS
        )
        kept = {index for index in kept if index in span} or set(span[-6:])
        return sorted(kept | {0} if self.is_about_trouble and span.start < _TITLE_REACH else kept)

    def lesson(self, before: range, remedy: Sequence[int], problem: Sequence[int] = ()) -> Finding:
        """With its problem and cause taken from what comes before the remedy."""
        problem = problem or self.symptoms(before)
        causes = [index for index in before if BECAUSE.within(self.units[index].words)][-3:]
        shown = [index + 1 for index in causes if index + 1 in before and self.is_shown(index + 1)]
        if len(causes) == 1 and causes[0] in problem:
            cause = reason_in(self.quote(causes))
        else:
            cause = self.quote(sorted({*causes, *shown} - {*problem}) or causes)
        return Finding(self.quote(problem, is_output=True), cause, self.quote(self._gist(remedy)))

    def _gist(self, span: Sequence[int]) -> Sequence[int]:
        """Of a remedy too long to quote: its start, its steps and its code, with what introduces the code."""
        if sum(len(self.units[index].text) for index in span) <= EXCERPT_CHARS:
            return span
        return [at for at in span if at == span[0] or self.remedy(at) or self.is_shown(at) or self.is_shown(at + 1)]


def reason_in(sentence: str) -> str:
    """From the word that brings in the reason."""
    found = BECAUSE.find(fold(sentence))
    return sentence[found[0] - 1 :] if found and not has_cjk(sentence) else sentence
