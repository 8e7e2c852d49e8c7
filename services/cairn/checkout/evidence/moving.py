"""Where a file that is gone has moved to."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from posixpath import basename, splitext
from typing import TYPE_CHECKING

from cairn.checkout.evidence.files import Files, Uncheckable, as_utf8
from cairn.checkout.evidence.history import History
from cairn.checkout.evidence.source import Source, from_hex

if TYPE_CHECKING:
    from cairn.contract.evidence import Capture

# How many files are read in search of one that git cannot follow, and listed where there is no git.
CANDIDATES_MAX = 300
_LISTED_MAX = 20_000


class Moves:
    def __init__(
        self, files: Files, history: History, source: Callable[[str], Source | None], gone: list[tuple[str, Capture]]
    ) -> None:
        self._files, self._history, self._source, self._gone = files, history, source, gone
        self._found: dict[tuple[str, str | None, str | None], str | None] = {}

    @cached_property
    def _fates(self) -> dict[str, str | None]:
        if not self._history.head:
            return {}
        commits = {captured.get("commit", "") for _, captured in self._gone}
        return self._history.renames({path for path, _ in self._gone}, commits)

    @cached_property
    def _everything(self) -> list[str]:
        return list(self._history.listing) if self._history.exists else self._files.walk(_LISTED_MAX)

    def _refuse_if_not_checked_out(self, path: str) -> None:
        listing = self._history.listing if self._history.exists else {}
        if listing.get(path) == "sparse":
            raise Uncheckable("is outside this sparse checkout")
        while path := path.rpartition("/")[0]:
            if listing.get(path) == "submodule" and not self._files.exists(f"{path}/.git"):
                raise Uncheckable(f"is in the submodule {path}, which is not checked out")

    def _look_alike(self, path: str, sketch: str, candidates: list[str]) -> str | None:
        """The file that shares most of its lines, and at least half."""
        name, suffix = basename(path), splitext(path)[1]
        candidates = sorted(candidates, key=lambda each: (basename(each) != name, splitext(each)[1] != suffix))
        best, most = None, 0.0
        for candidate in candidates[:CANDIDATES_MAX] if sketch else ():
            with suppress(Uncheckable):
                if source := self._source(candidate):
                    kept = sum(each in source.marks for each in sketch) / len(sketch)
                    # A large file holds a small one's lines, or their marks, by chance.
                    is_akin = basename(candidate) == name or 4 * len({*sketch} & {*source.sketch}) >= len(source.sketch)
                    if kept >= 0.5 and kept > most and is_akin:
                        best, most = candidate, kept
        return best

    def _follow(self, path: str, captured: Capture) -> str | None:
        self._refuse_if_not_checked_out(path)
        history, seen = self._history, set()
        while path in self._fates and path not in seen:
            seen.add(path)
            if (renamed := self._fates[path]) is None:
                return None
            path = renamed
            if self._files.exists(path):
                return path
        sketch, commit = from_hex(captured.get("sketch", "")), captured.get("commit", "")
        if not history.head:
            return self._look_alike(path, sketch, self._everything)
        for data in history.committed(path):
            return self._look_alike(path, Source(path, as_utf8(data or b"")).sketch, history.added("HEAD"))
        if commit and history.has(commit):
            return self._look_alike(path, sketch, history.added(commit))
        # With the history cut off, any file may be the one.
        return self._look_alike(path, sketch, self._everything) if history.is_shallow or not commit else None

    def follow(self, path: str, captured: Capture) -> str | None:
        key = (path, captured.get("commit"), captured.get("sketch"))
        if key not in self._found:
            self._found[key] = self._follow(path, captured)
        return self._found[key]
