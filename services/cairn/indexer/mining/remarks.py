"""A review remark that keeps coming back, as a proposed rule."""

import re
from collections.abc import Iterator
from functools import cached_property

from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.shelf import Clue, Learnt, Miner, Note, learnt
from cairn.indexer.mining.topics import opening, topic, worth
from cairn.memory.text.terms import terms

_PULL_REQUESTS_MIN = 3
_WORDS_MIN = 2
_ALIKE = 0.5
_REMARK_CHARS = 400
_COURTESY = frozenset(
    terms(
        """lgtm look good great nice thanks thank ok okay done approve ship nit catch agree sense well job think maybe
        like need let want prefer instead rather remember forget contribution merge one thing comment minor"""
    )
)


def _said(note: Note) -> str:
    """Without what it quotes."""
    return opening(re.sub(r"```.*?(?:```|\Z)", "", re.sub(r"(?m)^>.*", "", note.text), flags=re.DOTALL), _REMARK_CHARS)


def _topic(note: Note) -> frozenset[str]:
    if note.type not in ("review", "review-comment") or note.is_noise or "replyTo" in note.metadata:
        return frozenset()
    found = topic(re.sub(r"@[\w-]+", "", _said(note))) - _COURTESY
    return found if worth(found) >= _WORDS_MIN else frozenset()


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    shared = worth(one & other)
    return 2 * shared / (worth(one) + worth(other)) if shared >= _WORDS_MIN else 0


class Remark(Miner):
    """The first of those that are alike is the anchor."""

    @cached_property
    def _alike(self) -> list[Note]:
        own = _topic(self.note)
        others = self.shelf.clued(self.note, "remark", own, _WORDS_MIN)
        return [other for other in others if _likeness(own, _topic(other)) >= _ALIKE]

    def clues(self) -> Iterator[Clue]:
        return (("remark", term) for term in _topic(self.note))

    def affected(self) -> list[Note]:
        return self._alike

    def lessons(self) -> Iterator[Learnt]:
        remarks = sorted([self.note, *self._alike], key=lambda note: note.number)
        threads = len({remark.thread for remark in remarks})
        if remarks[0] is self.note and threads >= _PULL_REQUESTS_MIN:
            topics = [_topic(remark) for remark in remarks]
            typical = max(remarks, key=lambda one: sum(_likeness(_topic(one), other) for other in topics))
            finding = Finding(f"Reviewers made this remark in {threads} pull requests.", "", _said(typical))
            yield learnt("review", finding, typical, *remarks, kind="rule")
