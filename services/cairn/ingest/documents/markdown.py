"""Markdown and text files, one note each."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

from cairn.checkout.decoding import decode
from cairn.checkout.project import repository_root
from cairn.contract.errors import Rejected, invalid, too_large
from cairn.contract.limits import NAME_CHARS_MAX, NOTE_BYTES_MAX
from cairn.contract.times import FOREVER, format_time
from cairn.ingest.documents.marks import Mark, digest_of, renames, settle, sketch_of, stamp_of
from cairn.ingest.documents.okf import Bundle, Bundles
from cairn.ingest.documents.page import Page
from cairn.ingest.files import File, Walk, cause_of
from cairn.ingest.git.dates import committed_at
from cairn.ingest.source import Cursors, Expected, Item, Options, Piece, Problem, Source, SourceError

_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".txt", ".text")
# Text files that are written for programs.
_NOT_PROSE = re.compile(
    r"(?:(?:\w+[-_.])?(?:requirements|constraints)(?:[-_.]\w+)*|(?:.*[-_.])?lock|cmakelists|cmakecache|robots)\.txt"
)
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def _is_document(name: str) -> bool:
    name = name.lower()
    return name.endswith(_SUFFIXES) and not (name.endswith(".txt") and _NOT_PROSE.fullmatch(name))


def _check_encoding(name: str) -> None:
    """Else every file would fail on it."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise invalid("encoding", f"{name!r} is not the name of a text encoding") from None


def _oversize(source: str) -> Rejected:
    return too_large(source, f"is over the limit for a note, which is {NOTE_BYTES_MAX:,} bytes")


class _Dates:
    """Asks git once for each repository, when the first of its files needs a date."""

    def __init__(self, files: list[File]) -> None:
        self._root_of = cache(lambda folder: repository_root(Path(folder)))
        self._unasked = defaultdict(list)
        for file in files:
            self._unasked[self._root_of(os.path.dirname(file.path))].append(file.path)
        self._seconds: dict[str, int] = {}
        self.problems: list[Problem] = []

    def of(self, file: File) -> str:
        if (root := self._root_of(os.path.dirname(file.path))) and (paths := self._unasked.pop(root, None)):
            try:
                self._seconds |= committed_at(root, paths)
            except SourceError as error:
                self.problems.append(Problem(str(root), f"{error} Files are dated as they are on disk.", False))
        seconds = self._seconds.get(file.path, file.stat.st_mtime)
        return format_time(min(max(int(seconds * 1000), 0), FOREVER - 1))


class Markdown(Source):
    takes = frozenset({"path", "okf", "encoding"})

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        named = options.path or options.folder
        self.root = named.resolve() if named.is_dir() else named.parent.resolve() / named.name
        folder = self.root if named.is_dir() else self.root.parent
        top = repository_root(folder)
        self._top, self._folder = str(top) if top else None, str(folder)
        self._prefix = f"{top}/" if top else ""
        if options.encoding:
            _check_encoding(options.encoding)

    @classmethod
    def fits(cls, path: Path) -> bool:
        if not path.is_dir():
            return _is_document(path.name)
        return any(isinstance(found, File) for found in Walk(path.resolve(), _is_document))

    @classmethod
    def outlives(cls, path: Path) -> bool:
        # Any other folder may be on a disk that is only unplugged.
        return repository_root(path) is not None or (_is_document(path.name) and path.parent.is_dir())

    def source_of(self, path: str) -> str:
        """As `cairn upload` names it, and as the store spells it."""
        source = path.removeprefix(self._prefix)
        if not (source.isascii() and source.isprintable()):
            source = unicodedata.normalize("NFC", _UNPRINTABLE.sub(lambda odd: quote(os.fsencode(odd[0])), source))
        return source if len(source) <= NAME_CHARS_MAX else f"{source[: NAME_CHARS_MAX - 17]}~{digest_of(source)}"

    def read(self, cursors: Cursors) -> Iterator[Item]:
        self._bundles = Bundles(self._top, self._folder if self.options.okf else None)
        walk = Walk(self.root, _is_document)
        files = (yield from self._listed(walk)) if self.root.exists() else {}
        self.begin(files)
        marks = {source: Mark.parse(cursor) for source, cursor in cursors.items()}
        changed = {source: file for source, file in files.items() if not self._is_as_marked(source, file, marks)}
        unseen = tuple(
            f"{self.source_of(path)}/" if path not in (self._top, str(self.root)) else "" for path in walk.unseen
        )
        gone = {source: marks[source] for source in marks.keys() - files.keys() if not f"{source}/".startswith(unseen)}
        settle(list(changed.values()))
        moves = self._moves(gone, {source: file for source, file in changed.items() if source not in marks})
        ended = sorted(gone.keys() - moves.values())
        if changed or ended:
            yield Expected(len(changed) + len(ended))
        dates = _Dates(list(changed.values()))
        for source, file in changed.items():
            try:
                yield from self._changes(source, file, marks.get(source, Mark()), moves.get(source), dates)
            except (OSError, Rejected) as error:
                cause = cause_of(error)
                yield Problem(source, f"{cause} If it is text, add --encoding." if "not valid" in cause else cause)
        yield from dates.problems
        for source in ended:
            yield Piece(source, cursors={source: None}, ended=[source] if gone[source].digest else [])

    def begin(self, files: dict[str, File]) -> None:
        """Told of every file, by source, before any is read."""

    def page(self, source: str, file: File, text: str) -> Page:
        return Page(file.path, source, text, self._bundle(file), self._folder)

    def resolved(self, source: str, links: list[str]) -> str:
        """Where a page's links lead now. It is read again when that changes."""
        return ""

    def _bundle(self, file: File) -> Bundle | None:
        return self._bundles.of(file.path.rpartition("/")[0] or "/")

    def _listed(self, walk: Walk) -> Generator[Problem, None, dict[str, File]]:
        files: dict[str, File] = {}
        for found in walk:
            if isinstance(found, Problem):
                yield found._replace(name=self.source_of(found.name))
            elif (bundle := self._bundle(found)) and bundle.leaves_out(found.path) and found.path != str(self.root):
                continue
            elif files.setdefault(source := self.source_of(found.path), found) is not found:
                yield Problem(source, "Two files have this name, spelt differently in Unicode. Only one was read.")
        return files

    def _context(self, source: str, file: File, links: str) -> str:
        bundle, resolved = self._bundle(file), links and self.resolved(source, links.split("|"))
        return digest_of(f"{self.options.encoding or ''}{' '.join(bundle or ())}{resolved}")

    def _is_as_marked(self, source: str, file: File, marks: dict[str, Mark]) -> bool:
        if (mark := marks.get(source)) is None:
            return False
        return mark.stamp == stamp_of(file) and mark.context == self._context(source, file, mark.links)

    def _load(self, source: str, file: File) -> tuple[Mark, Page | None]:
        """No page for an empty file."""
        # UTF-32 takes up to four times the room.
        if file.stat.st_size > 4 * NOTE_BYTES_MAX:
            raise _oversize(source)
        with open(file.path, "rb", buffering=0) as opened:
            text, guessed = decode(source, opened.readall(), self.options.encoding)
        if len(text) > NOTE_BYTES_MAX // 4 and len(text.encode(errors="replace")) > NOTE_BYTES_MAX:
            raise _oversize(source)
        if not text or text.isspace():
            return Mark(stamp_of(file), self._context(source, file, "")), None
        page = self.page(source, file, text)
        if guessed:
            page.remarks.append(f"It is not UTF-8, and was read as {guessed}. If that is wrong, add --encoding.")
        links = "|".join(page.links)
        content = digest_of(text), digest_of(page.identity), sketch_of(page.body)
        return Mark(stamp_of(file), self._context(source, file, links), *content, links), page

    def _moves(self, gone: dict[str, Mark], new: dict[str, File]) -> dict[str, str]:
        gone = {source: mark for source, mark in gone.items() if mark.digest}
        marks = {}
        for source, file in new.items() if gone else ():
            # It is reported when it is read for its note.
            with suppress(OSError, Rejected):
                marks[source] = self._load(source, file)[0]
        return renames(gone, marks)

    def _changes(self, source: str, file: File, old: Mark, moved_from: str | None, dates: _Dates) -> Iterator[Item]:
        mark, page = self._load(source, file)
        cursors: dict[str, str | None] = {source: str(mark)}
        if page is None:
            yield Problem(source, "It is empty.", is_failure=False)
            yield Piece(source, cursors=cursors, ended=[source] if old.digest else [])
        elif (mark.digest, mark.context) == (old.digest, old.context):
            yield Piece(source, cursors=cursors)
        else:
            yield from (Problem(source, remark, is_failure=False) for remark in page.remarks)
            if "at" not in page.note:
                page.note["at"] = dates.of(file)
            if moved_from:
                cursors[moved_from] = None
            yield Piece(source, [page.note], cursors, moved_from=moved_from)
