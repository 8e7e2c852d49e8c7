"""What the rules are given, and what they give."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol


class Thing(NamedTuple):
    """An entity, which need not be defined yet. If it is, the store's class wins over this one."""

    name: str
    entity_class: str


class Cited(NamedTuple):
    """A note of the same project, by a target that is in its `called`."""

    target: str


class Claim(NamedTuple):
    origin: Thing | Cited | None  # None is the note itself
    type: str  # of the schema, or its inverse
    target: Thing | Cited | None
    passage: str
    # Whether structure states it. A guess becomes a proposal, and its ends are defined only when that is confirmed.
    is_stated: bool


class Findings(NamedTuple):
    # Each is defined at once, so none is a guess.
    mentions: list[Thing]
    claims: list[Claim]
    # What it links to, and what a link from another note would call it. Two meet when they are equal.
    links: list[str]
    called: list[str]


class Match(NamedTuple):
    start: int
    end: int
    thing: Thing
    # Only extraction has defined it, so its name may be an ordinary word here.
    is_extracted: bool


class Known(Protocol):
    """The store's entities, by name or alias, in any letter case."""

    def get(self, name: str) -> Thing | None: ...

    def find(self, text: str) -> Iterator[Match]:
        """Whole words, from the left, the longest first, without overlap. Files are left out."""
        ...
