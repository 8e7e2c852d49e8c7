"""Read one log, from where the last run stopped."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cairn.contract.limits import MIB
from cairn.ingest.lines import Line, Record, read_lines
from cairn.ingest.sessions.bookmarks import Bookmark, packed, sample_of, stamp_of
from cairn.ingest.sessions.conversation import Conversation, Progress, identity
from cairn.ingest.sessions.folders import Folder
from cairn.ingest.sessions.turns import MISSHAPEN, Heading, Turn, time_of
from cairn.ingest.source import Item, Piece, Problem

_PIECE_NOTES_MAX = 200
_PIECE_CHARS_MAX = MIB // 2
_LINES_NAMED_MAX = 10


class Dialect(ABC):
    """How one client writes its logs."""

    client: str
    name: str

    @abstractmethod
    def is_own(self, record: Record) -> bool:
        """Whether this client, and no other, writes such a record."""

    @abstractmethod
    def heading(self, path: Path, records: Iterator[Record]) -> Heading | None:
        """From as few of the first records as it takes. None if no conversation has begun."""

    @abstractmethod
    def turns(self, record: Record) -> Iterable[Turn]: ...

    def time(self, record: Record) -> int | None:
        return time_of(record.get("timestamp"))


class Reading:
    def __init__(self, dialect: Dialect, path: Path, bookmark: Bookmark, folder: Folder) -> None:
        self._dialect, self._path, self._bookmark, self._folder = dialect, path, bookmark, folder
        self._stamp = stamp_of(path)
        heading = bookmark.heading._replace(at=bookmark.heading.at or path.stat().st_mtime_ns // 1_000_000)
        self._conversation = Conversation(dialect.client, heading, folder, bookmark.progress, bookmark.since)
        self._restore_waiting()

    def inherit(self, original: Path) -> None:
        """A fork begins with a copy of what was said in the original."""
        with suppress(OSError):
            for line in read_lines(original):
                with suppress(*MISSHAPEN):
                    self._conversation.inherited.update(map(identity, self._dialect.turns(line.record or {})))

    def items(self, key: str) -> Iterator[Item]:
        bookmark, conversation = self._bookmark, self._conversation
        broken, is_guessed = 0, False
        for line in read_lines(self._path, bookmark.offset, bookmark.number):
            if cause := self._add(conversation, line):
                broken += 1
                if broken <= _LINES_NAMED_MAX:
                    yield Problem(f"{self._path}:{line.number}", f"This line {cause}.")
            elif line.cause and not is_guessed:
                is_guessed = True
                yield Problem(f"{self._path}:{line.number}", f"This line {line.cause}.", is_failure=False)
            bookmark.offset, bookmark.number = line.end, line.next_number
            if len(conversation.notes) >= _PIECE_NOTES_MAX or conversation.chars >= _PIECE_CHARS_MAX:
                yield self._piece(key, "")
        if broken > _LINES_NAMED_MAX:
            yield Problem(str(self._path), f"{broken - _LINES_NAMED_MAX} more lines cannot be read.")
        # Only at the end, so that reading a log again makes no versions of its digest.
        conversation.sum_up()
        yield self._piece(key, self._stamp)

    def _add(self, conversation: Conversation, line: Line) -> str | None:
        """Why the line is left out, if it is."""
        if line.record is None:
            return line.cause
        try:
            if turns := list(self._dialect.turns(line.record)):
                conversation.add(turns, self._dialect.time(line.record), line.start)
        except MISSHAPEN as error:
            return f"is not a record as {self._dialect.name} writes them ({type(error).__name__})"
        return None

    def _restore_waiting(self) -> None:
        for call, offsets in self._bookmark.waiting.items():
            replay = Conversation("", self._bookmark.heading, self._folder, Progress())
            for offset in offsets:
                for line in islice(read_lines(self._path, offset), 1):
                    self._add(replay, line)
            if call in replay.waiting:
                self._conversation.waiting[call] = replay.waiting[call]

    def _piece(self, key: str, stamp: str) -> Piece:
        bookmark = self._bookmark
        bookmark.stamp, bookmark.sample = stamp, sample_of(self._path, bookmark.offset)
        bookmark.waiting = {call: waiting.lines for call, waiting in self._conversation.waiting.items()}
        return Piece(str(self._path), self._conversation.take(), {key: packed(bookmark)}, project=bookmark.project)
