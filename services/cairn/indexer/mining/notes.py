"""Lessons within one note, and between a note that has only a problem and a later one that has its fix."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from cairn.contract.lessons import Method
from cairn.contract.times import DAY_MS
from cairn.indexer.mining.rules.decisions import decisions_in
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.prose import fixes_in
from cairn.indexer.mining.shelf import Clue, Learnt, Miner, Note, Shelf, learnt
from cairn.indexer.mining.topics import topic, worth

_WITHIN_MS = 30 * DAY_MS
# Shared words, and their share of the shorter text. Fewer words must be a larger share.
_ENOUGH = ((2, 0.5), (3, 0.3))


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    shared = worth(one & other)
    share = shared / max(min(worth(one), worth(other)), 1)
    return shared * share if any(shared >= words and share >= least for words, least in _ENOUGH) else 0


class Prose(Miner):
    method: Method = "note"

    def __init__(self, shelf: Shelf, note: Note, miner_of: Callable[[Note], Miner]) -> None:
        super().__init__(shelf, note)
        self._miner_of = miner_of

    def find(self) -> Iterable[Finding]:
        return fixes_in(self.note.title, self.note.text)

    @cached_property
    def findings(self) -> list[Finding]:
        return list(self.find())

    @cached_property
    def open(self) -> list[tuple[Finding, frozenset[str]]]:
        """Its problems that have no fix, each with its topic."""
        return [(each, topic(f"{self.note.title}\n{each.problem}")) for each in self.findings if not each.solution]

    @cached_property
    def fixes(self) -> list[tuple[Finding, frozenset[str]]]:
        solved = (each for each in self.findings if each.solution)
        return [(each, topic(f"{self.note.title}\n{each.problem}\n{each.solution}")) for each in solved]

    def clues(self) -> Iterator[Clue]:
        for kind, found in (("problem", self.open), ("fix", self.fixes)):
            yield from ((kind, term) for _, terms in found for term in terms)

    def affected(self) -> Iterable[Note | None]:
        for _, terms in self.fixes:
            yield from self.shelf.clued(self.note, "problem", terms, 2, (self.note.at - _WITHIN_MS, self.note.at))

    def _fixed_later(self, problem: Finding, terms: frozenset[str]) -> Learnt | None:
        note, best, found = self.note, 0.0, None
        for other in self.shelf.clued(note, "fix", terms, 2, (note.at, note.at + _WITHIN_MS)):
            miner = self._miner_of(other)
            for fix, its_terms in miner.fixes if isinstance(miner, Prose) else ():
                if (likeness := _likeness(terms, its_terms)) > best and 0 <= other.at - note.at <= _WITHIN_MS:
                    paired = problem._replace(cause=fix.cause or problem.cause, solution=fix.solution)
                    best, found = likeness, learnt("notes", paired, note, other)
        return found

    def later_fixes(self) -> Iterator[Learnt]:
        return filter(None, (self._fixed_later(*problem) for problem in self.open))

    def decisions(self) -> Iterator[Learnt]:
        for decision in decisions_in(self.note.title, self.note.text, self.note.type == "decision"):
            yield learnt(self.method, decision, self.note, kind="decision")

    def lessons(self) -> Iterator[Learnt]:
        yield from (learnt(self.method, each, self.note) for each, _ in self.fixes if each.problem)
        yield from self.later_fixes()
        yield from self.decisions()


class Decision(Prose):
    """A record's context is a question, and no fault."""

    def find(self) -> Iterable[Finding]:
        return ()
