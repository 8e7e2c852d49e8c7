"""What a source of notes implements. docs/ingest.md has an example."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from cairn.checkout.project import find_project
from cairn.contract.errors import CairnError

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft

Cursors = Mapping[str, str]
# The `confidence` of a note that is seldom what anybody looks for, such as a bot's.
NOISE_CONFIDENCE = 0.3


class Options(NamedTuple):
    """What the user asked for. It is remembered, so that `sync --all` can ask again."""

    folder: Path  # absolute: the root of the repository that the command ran in, else its working folder
    path: Path | None = None  # absolute; it exists, unless `outlives` says that it need not
    repo: str | None = None  # owner/name
    since: str | None = None  # in UTC, such as 2026-03-01T00:00:00.000Z
    okf: bool = False
    encoding: str | None = None


class Piece(NamedTuple):
    """What is committed together, such as one file. It must be harmless to send twice."""

    name: str  # for the user, if it is refused
    notes: Sequence[NoteDraft] = ()  # each with a `source`, which is the same in every run and every clone
    cursors: Mapping[str, str | None] = MappingProxyType({})  # what the next run is given; None removes one
    ended: Sequence[str] = ()  # the sources of notes that are gone
    moved_from: str | None = None  # the source that its first note had before a rename
    project: str | None = None  # if it is not the source's


class Problem(NamedTuple):
    """The run goes on, and its summary names this."""

    name: str
    cause: str  # a sentence
    is_failure: bool = True  # False if nothing worth keeping was lost: an empty file, a guessed code page


class Expected(NamedTuple):
    """How many pieces are still to come, for the progress bar. A source need not know."""

    pieces: int


Item = Piece | Problem | Expected


class Source(ABC):
    """Registered under its name in the entry point group `cairn.sources`.

    It only reads. Redaction, limits, batches and retries are the caller's job. A CairnError from the constructor or
    from `read` ends the run, and keeps what was yielded before it.
    """

    # The options that it understands, beside `folder`. Any other is refused.
    takes: ClassVar[frozenset[str]] = frozenset({"path"})
    # Sources that `cairn sync` leaves out where this one fits.
    replaces: ClassVar[frozenset[str]] = frozenset()
    # It reads a person's conversations, which go to a team only if the person has opted in.
    reads_transcripts: ClassVar[bool] = False

    def __init__(self, options: Options) -> None:
        self.options = options

    @classmethod
    def fits(cls, path: Path) -> bool:
        """Whether `cairn sync` should read this folder or file with it."""
        return False

    @classmethod
    def outlives(cls, path: Path) -> bool:
        """Whether `sync --all` should run it for this path, which is gone, so that it can end its notes."""
        return False

    @property
    def place(self) -> str:
        """What it reads. Cursors are kept for each source, place and project."""
        return str(self.options.path or self.options.folder)

    @property
    def project(self) -> str | None:
        """Where its notes belong. None shares them."""
        return find_project(self.options.path or self.options.folder)

    @property
    def watched(self) -> list[Path]:
        """The files and folders in which a change calls for another run. With none, `--watch` polls."""
        return [self.options.path or self.options.folder]

    @abstractmethod
    def read(self, cursors: Cursors) -> Iterator[Item]:
        """All that is new since these cursors were committed; no piece at all if nothing is."""


class SourceError(CairnError):
    """A source cannot go on."""
