"""A repository's commits.

The cursors are a frontier: one for each commit that was sent and has no child that was. Parents are sent first, so
all behind the frontier is done.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.project import repository_root
from cairn.contract.limits import INGEST_CURSORS_MAX
from cairn.contract.times import parse_time
from cairn.ingest.files import Ignored, git_folder
from cairn.ingest.git.command import log, output
from cairn.ingest.git.commits import FIELDS, Commit, note_of, text_of
from cairn.ingest.source import Cursors, Expected, Item, Options, Piece, Problem, Source, SourceError

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft

_GROUP = 25
# The cursor that says for which --since, shallow boundary and .cairnignore the frontier holds.
_SCOPE = "scope"
_CUT_OFF = "This shallow clone lacks its parent, so what it changed is unknown. `git fetch --unshallow` adds the rest."


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _removals(keys: list[str]) -> Iterator[Piece]:
    for start in range(0, len(keys), INGEST_CURSORS_MAX):
        yield Piece("git history", cursors=dict.fromkeys(keys[start : start + INGEST_CURSORS_MAX]))


class GitHistory(Source):
    takes = frozenset({"path", "since"})

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        start = options.path or options.folder
        if (root := repository_root(start.resolve())) is None:
            raise SourceError(f"{start} is not in a git repository. Name one with --path.")
        self._root, self._git = root, git_folder(root)

    @classmethod
    def fits(cls, path: Path) -> bool:
        return (path / ".git").exists()

    @property
    def place(self) -> str:
        return str(self._root)

    @property
    def watched(self) -> list[Path]:
        # A commit on a detached HEAD shows only in the logs.
        return [place for name in ("refs", "reftable", "logs") if (place := self._git / name).is_dir()]

    def read(self, cursors: Cursors) -> Iterator[Item]:
        since = -(-parse_time(self.options.since) // 1000) if self.options.since else 0
        shallow = _contents(self._git / "shallow")
        setting = str(zlib.crc32(shallow + _contents(self._root / ".cairnignore")))
        earlier_since, _, earlier_setting = cursors.get(_SCOPE, "0").partition(" ")
        known = [key for key in cursors if key != _SCOPE]
        frontier = known if earlier_setting == setting and int(earlier_since) <= since else []
        if not (new := self._new(frontier, since)):
            return
        # Rewritten commits are pruned in the end.
        kept = {sha for sha in self._resolved(frontier) if sha}
        yield from _removals([sha for sha in known if sha not in kept])
        yield Expected(-(-len(new) // _GROUP))
        yield from self._pieces(new, kept, set(shallow.decode(errors="replace").split()), f"{since} {setting}")

    def _new(self, frontier: list[str], since: int) -> list[str]:
        """Oldest first. git's own --since goes by the committer's date, and stops at one wrong clock."""
        arguments = ["rev-list", "--date-order", "--reverse", "--format=%H %at", "--ignore-missing", "--stdin"]
        tips = ["--branches", "--tags", "--remotes", "HEAD", "--"]
        lines = output(self._root, *arguments, "--encoding=UTF-8", *tips, given=(f"^{sha}" for sha in frontier))
        dated = (line.decode().partition(" ") for line in lines if not line.startswith(b"commit "))
        return [sha for sha, _, seconds in dated if int(seconds or 0) >= since]

    def _resolved(self, names: list[str]) -> list[str | None]:
        """The full name of each commit that is here."""
        lines = output(self._root, "cat-file", "--batch-check", given=names) if names else ()
        return [sha if kind == "commit" else None for sha, kind, *_ in (line.decode().split() for line in lines)]

    def _has_parent(self, sha: str) -> bool:
        return list(output(self._root, "cat-file", "commit", sha))[1].startswith(b"parent ")

    def _pieces(self, new: Iterable[str], frontier: set[str], boundary: set[str], scope: str) -> Iterator[Item]:
        ignored = Ignored(self._root, with_git=False)
        excludes = lru_cache(maxsize=50_000)(ignored.excludes)
        commits = log(self._root, FIELDS, "--no-walk=unsorted", "--stdin", given=new)
        while group := list(islice(commits, _GROUP)):
            notes: list[NoteDraft] = []
            before = set(frontier)
            for values, paths in group:
                commit = Commit(*map(text_of, values))
                frontier.difference_update(commit.parents.split())
                frontier.add(commit.sha)
                if commit.sha in boundary and self._has_parent(commit.sha):
                    yield Problem(f"commit {commit.sha[:12]}", _CUT_OFF, is_failure=False)
                else:
                    files = [file for file in map(text_of, paths) if not excludes(file)]
                    notes.append(note_of(commit, files, lambda short: self._resolved([short])[0]))
            if ignored.problems:
                raise SourceError(f"{ignored.problems[0].name}: {ignored.problems[0].cause}")
            moved = dict.fromkeys(before - frontier) | dict.fromkeys(frontier - before, "sent")
            yield Piece(f"commits up to {commit.sha[:12]}", notes, moved | {_SCOPE: scope})
