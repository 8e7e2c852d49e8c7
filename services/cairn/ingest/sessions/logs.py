"""A source that reads a client's conversations from its JSON Lines logs."""

import hashlib
import os
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from cairn.contract.errors import CairnError
from cairn.contract.limits import INGEST_CURSORS_MAX
from cairn.contract.times import parse_time
from cairn.ingest.files import cause_of
from cairn.ingest.sessions.bookmarks import Bookmark, sample_of, stamp_of, unpacked
from cairn.ingest.sessions.finding import files_under, glance, heading_of, is_jsonl
from cairn.ingest.sessions.folders import Folder, checkouts_of
from cairn.ingest.sessions.reading import Dialect, Reading
from cairn.ingest.sessions.turns import Heading
from cairn.ingest.source import Cursors, Item, Piece, Problem, Source

# What the keys of cursors begin with: for a log, and for a conversation in a database.
_LOG, CHAT = "log:", "chat:"
_ORIGINALS_MAX = 5


def short_hash(text: str) -> str:
    return hashlib.blake2b(os.fsencode(text), digest_size=10).hexdigest()


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _has_only_grown(path: Path, bookmark: Bookmark) -> bool:
    size = path.stat().st_size
    is_same_size = bookmark.stamp.startswith(f"{size}:")
    return not is_same_size and size >= bookmark.offset and sample_of(path, bookmark.offset) == bookmark.sample


class Run:
    """What is worked out once in a run, and may differ in the next."""

    def __init__(self, source: Source, cursors: Cursors) -> None:
        self.options, self.cursors = source.options, cursors
        self.since = parse_time(self.options.since) if self.options.since else 0
        self.found = 0
        # Conversations that were read from another store.
        self.taken: set[str] = set()
        # By origin: each log's rank, id and path.
        self.relatives: dict[str, list[tuple[int, str, Path]]] = defaultdict(list)
        self._folders: dict[str | None, Folder] = {}

    @cached_property
    def checkouts(self) -> list[Path]:
        return checkouts_of(self.options.folder)

    def folder(self, cwd: str | None) -> Folder:
        if cwd not in self._folders:
            self._folders[cwd] = Folder(cwd, self.options.folder)
        return self._folders[cwd]

    def wants(self, cwd: str | None) -> bool:
        return self.options.path is not None or self.folder(cwd).is_in(self.checkouts)

    def project(self, cwd: str | None) -> str | None:
        return self.folder(cwd).project if self.options.path else None

    def relate(self, bookmark: Bookmark, path: Path) -> None:
        if origin := bookmark.heading.origin:
            self.relatives[origin].append((bookmark.rank, bookmark.heading.id, path))


class Sessions(Source):
    takes = frozenset({"path", "since"})
    reads_transcripts = True
    dialect: ClassVar[Dialect]

    @abstractmethod
    def homes(self) -> list[Path]:
        """The folders in which the client keeps the conversations of every project."""

    @classmethod
    def fits(cls, path: Path) -> bool:
        for file in glance(path, is_jsonl):
            with suppress(OSError):
                if isinstance(heading_of(cls.dialect, file), Heading):
                    return True
        return False

    @property
    def watched(self) -> list[Path]:
        return [self.options.path] if self.options.path else [home for home in self.homes() if home.is_dir()]

    def read(self, cursors: Cursors) -> Iterator[Item]:
        run = Run(self, cursors)
        yield from self.conversations(run)
        if not run.found:
            where = "" if self.options.path else f" of this repository in {' or '.join(map(str, self.homes()))}"
            yield Problem(self.place, f"There are no {self.dialect.name} conversations{where}.", is_failure=False)

    def conversations(self, run: Run) -> Iterator[Item]:
        paths = yield from self.logs()
        logs = {_LOG + short_hash(str(path)): path for path in paths}
        bookmarks = {key: bookmark for key in logs if (bookmark := unpacked(run.cursors.get(key)))}
        for key, bookmark in bookmarks.items():
            run.relate(bookmark, logs[key])
        # The oldest first, so that a fork comes after its original.
        for key, path in sorted(logs.items(), key=lambda log: _modified(log[1])):
            try:
                yield from self._log(run, key, path, bookmarks.get(key))
            except OSError as error:
                yield Problem(str(path), cause_of(error))
            except CairnError as error:
                yield Problem(str(path), str(error))
        # Clients prune their logs. The notes stay.
        if gone := [key for key in run.cursors if key.startswith(_LOG) and key not in logs]:
            yield Piece(self.place, cursors=dict.fromkeys(gone[: INGEST_CURSORS_MAX // 2]))

    def logs(self) -> Generator[Problem, None, list[Path]]:
        if self.options.path and not self.options.path.is_dir():
            return [self.options.path]
        paths = []
        for place in self.watched:
            for found in files_under(place, is_jsonl):
                if isinstance(found, Problem):
                    yield found
                else:
                    paths.append(found)
        return paths

    def _log(self, run: Run, key: str, path: Path, bookmark: Bookmark | None) -> Iterator[Item]:
        is_covered = bookmark is not None and bookmark.since <= run.since
        if bookmark and is_covered and bookmark.stamp == stamp_of(path):
            run.found += 1
            return
        if not (bookmark and is_covered and _has_only_grown(path, bookmark)):
            bookmark = yield from self._begin(run, path, bookmark)
        if bookmark is None or bookmark.heading.id in run.taken:
            return
        run.found += 1
        heading, bookmark.since = bookmark.heading, run.since
        reading = Reading(self.dialect, path, bookmark, run.folder(heading.cwd))
        if heading.origin and not bookmark.progress.at:
            earlier = [each for each in run.relatives[heading.origin] if each[0] < bookmark.rank]
            for _, conversation, original in sorted(earlier)[-_ORIGINALS_MAX:]:
                if conversation != heading.id:
                    reading.inherit(original)
        yield from reading.items(key)

    def _begin(self, run: Run, path: Path, old: Bookmark | None) -> Generator[Problem, None, Bookmark | None]:
        heading = heading_of(self.dialect, path)
        if isinstance(heading, Problem):
            if self.options.path:
                yield heading._replace(is_failure=heading.is_failure or path == self.options.path)
            elif heading.is_failure:
                # Nothing tells which project it was of.
                yield heading._replace(is_failure=old is not None)
            return None
        if heading is None or not heading.is_wanted or not run.wants(heading.cwd):
            return None
        if old and old.heading.id == heading.id:
            return Bookmark(heading, old.project, run.since, old.rank)
        rank = max((each[0] + 1 for each in run.relatives[heading.origin or ""]), default=0)
        bookmark = Bookmark(heading, run.project(heading.cwd), run.since, rank)
        run.relate(bookmark, path)
        return bookmark
