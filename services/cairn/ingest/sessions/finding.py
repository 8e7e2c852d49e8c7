"""Find logs, and tell whose they are."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from cairn.ingest.files import cause_of
from cairn.ingest.lines import read_lines
from cairn.ingest.sessions.reading import Dialect
from cairn.ingest.sessions.turns import MISSHAPEN, Heading
from cairn.ingest.source import Problem

_NEVER_ENTERED = frozenset({".git", "node_modules"})
# A project's own samples are not its conversations.
_NOT_GLANCED_AT = _NEVER_ENTERED | {"test", "tests", "testdata", "fixtures", "venv"}
_GLANCE_ENTRIES_MAX = 2000
_GLANCE_FILES_MAX = 20
_OPENING_LINES_MAX = 50


def is_jsonl(name: str) -> bool:
    return name.lower().endswith(".jsonl") and not name.startswith("._")


def files_under(place: Path, is_wanted: Callable[[str], bool]) -> Iterator[Path | Problem]:
    errors: list[OSError] = []
    for folder, folders, names in os.walk(place, onerror=errors.append):
        folders[:] = sorted(set(folders) - _NEVER_ENTERED)
        yield from (Path(folder, name) for name in sorted(names) if is_wanted(name))
    yield from (Problem(str(error.filename), cause_of(error)) for error in errors)


def _nearest(place: Path) -> Iterator[os.DirEntry[str]]:
    folders = deque([str(place)])
    while folders:
        try:
            with os.scandir(folders.popleft()) as entries:
                for entry in entries:
                    yield entry
                    is_skipped = entry.name.startswith(".") or entry.name in _NOT_GLANCED_AT
                    if not is_skipped and entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except OSError:
            continue


def glance(place: Path, is_wanted: Callable[[str], bool]) -> Iterator[Path]:
    """A few of the files nearest to the top."""
    if not place.is_dir():
        return iter([place] if is_wanted(place.name) else [])
    entries = islice(_nearest(place), _GLANCE_ENTRIES_MAX)
    return islice((Path(entry) for entry in entries if is_wanted(entry.name) and entry.is_file()), _GLANCE_FILES_MAX)


def heading_of(dialect: Dialect, path: Path) -> Heading | Problem | None:
    """None while nothing has been said. Raises OSError."""
    if path.exists() and not path.is_file():
        return Problem(str(path), "It is not a regular file.", is_failure=False)
    lines = read_lines(path)
    opening = []
    for line in islice(lines, _OPENING_LINES_MAX):
        opening.append(line._replace(record=line.record and {}))
        if line.record and dialect.is_own(line.record):
            try:
                return dialect.heading(path, (each.record for each in chain([line], lines) if each.record))
            except MISSHAPEN:
                return Problem(str(path), f"Its first records are not as {dialect.name} writes them.")
    if opening and all(line.record is None for line in opening):
        return Problem(str(path), f"It is not JSON Lines: line {opening[0].number} {opening[0].cause}.")
    return Problem(str(path), f"It is not a {dialect.name} conversation.", is_failure=False) if opening else None
