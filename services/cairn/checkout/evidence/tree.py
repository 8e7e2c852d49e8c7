"""One working tree, for one request or command: each file is read once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.evidence.capturing import capture_text
from cairn.checkout.evidence.files import Files, Uncheckable, as_utf8, tidy
from cairn.checkout.evidence.finding import Wanted, checksum
from cairn.checkout.evidence.history import History
from cairn.checkout.evidence.moving import Moves
from cairn.checkout.evidence.outcome import Outcome
from cairn.checkout.evidence.replacing import replacement
from cairn.checkout.evidence.showing import shorten, shown, without_secrets
from cairn.checkout.evidence.source import Source
from cairn.checkout.git import GitError
from cairn.contract.errors import CairnError
from cairn.contract.limits import NAME_CHARS_MAX

if TYPE_CHECKING:
    from cairn.contract.evidence import Capture, Evidence

NOW_CHARS_MAX = 1000
_QUOTED_CHARS_MAX = 160
_SHALLOW = " This clone is shallow, so the evidence may be from work that was never merged; fetch all history to tell."


def _cites_text(cited: Evidence) -> bool:
    return "quote" in cited or "lines" in cited


def _inline(redacted: str) -> str:
    words = " ".join(redacted.split())
    if not words.isprintable():
        words = "".join(each if each.isprintable() else "\ufffd" for each in words)
    return f"`{shorten(words, _QUOTED_CHARS_MAX)}`"


def _is_in(versions: Iterable[bytes | None], cited: Evidence) -> bool:
    wanted = Wanted(cited)
    for data in versions:
        if not _cites_text(cited):
            return True
        with suppress(Uncheckable):
            if data and wanted.find(Source(cited["path"], as_utf8(data))):
                return True
    return False


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._files = Files(root)
        self._history = History(root)
        self._read: dict[str, tuple[str, bytes | None, str]] = {}
        self._sources: dict[str, Source] = {}

    def _file(self, path: str) -> tuple[str, bytes | None, str]:
        """Its path as git spells it, its bytes, and their checksum."""
        if path not in self._read:
            data = self._files.read(tidied := tidy(path))
            self._read[path] = tidied, data, "" if data is None else checksum(data)
        return self._read[path]

    def _source(self, path: str) -> Source | None:
        path, data, _ = self._file(path)
        if data is not None and path not in self._sources:
            self._sources[path] = Source(path, as_utf8(data))
        return self._sources.get(path)

    def capture(self, cited: Evidence) -> Capture:
        """Raises CairnError, which names the cause, if the evidence is not in this tree."""
        cited = cited.copy()
        cited.pop("captured", None)
        try:
            cited["path"] = path = tidy(cited["path"])
            if not self._files.exists(path):
                raise CairnError(f"{path} does not exist in {self.root}. Give the path from that folder.")
            captured: Capture = {}
            if _cites_text(cited):
                if not (source := self._source(path)):
                    raise Uncheckable("is a folder")
                captured = capture_text(source, cited) | {"file": self._file(path)[2]}
            return captured | self._origin({**cited, "captured": captured})
        except Uncheckable as error:
            raise CairnError(without_secrets(f"Cannot cite {cited['path']}: it {error}.")) from None
        except GitError as error:
            raise CairnError(without_secrets(f"Cannot tell which commit {self.root} is at ({error}).")) from None

    def _origin(self, cited: Evidence) -> Capture:
        history = self._history
        origin: Capture = {}
        if (branch := history.branch) and branch.isprintable():
            origin["branch"] = shorten(without_secrets(branch), NAME_CHARS_MAX)
        if history.head:
            origin["commit"] = history.head
        if history.head and (path := self._files.stored_as(cited["path"])):
            versions = history.committed(path)
            is_same = _cites_text(cited) and self._file(cited["path"])[1] in versions
            if not is_same and not _is_in(versions, cited):
                origin["isUncommitted"] = True
        return origin

    def check(self, cited: Sequence[Evidence]) -> list[Outcome]:
        outcomes = [self._guarded(each, None) for each in cited]
        # One walk through the history follows all the files that are gone.
        gone = [each for each, outcome in zip(cited, outcomes, strict=True) if outcome is None]
        paths = [(tidy(each["path"]), each.get("captured", {})) for each in gone]
        moves = Moves(self._files, self._history, self._source, paths)
        checked = [outcome or self._guarded(each, moves) for each, outcome in zip(cited, outcomes, strict=True)]
        return [outcome for outcome in checked if outcome]

    def _guarded(self, cited: Evidence, moves: Moves | None) -> Outcome | None:
        """With no `moves`, None for a file that is gone."""
        try:
            outcome = self._moved(cited, moves) if moves else self._at(cited["path"], cited)
            if outcome is None or outcome.status == "holds":
                return outcome
            if outcome.status != "unknown" and self._is_elsewhere(cited, outcome.path):
                branch = cited.get("captured", {}).get("branch")
                absent = f" It was cited in work that this code lacks{f', on {branch}' if branch else ''}."
                caveat = _SHALLOW if self._history.is_shallow else absent
                outcome = outcome._replace(is_elsewhere=True, message=outcome.message + caveat)
        except Uncheckable as error:
            outcome = Outcome("unknown", cited["path"], message=f"{cited['path']} {error}.")
        except GitError as error:
            message = f"{cited['path']} is not as it was cited, and git cannot say what became of it ({error})."
            outcome = Outcome("unknown", cited["path"], message=message)
        return outcome._replace(message=without_secrets(outcome.message))

    def _at(self, path: str, cited: Evidence) -> Outcome | None:
        if not _cites_text(cited):
            return Outcome("holds", tidy(path)) if self._files.exists(tidy(path)) else None
        path, data, digest = self._file(path)
        captured = cited.get("captured", {})
        if data is None:
            return None
        if digest == captured.get("file") and (lines := captured.get("lines")):
            return Outcome("holds", path, (lines[0], lines[1]))
        wanted, source = Wanted(cited), self._source(path)
        if not source or not (wanted.squeezed or wanted.digest):
            message = f"The lines of {path} were cited with no checkout at hand, so their text is not known."
            return Outcome("unknown", path, message=message)
        if span := wanted.find(source):
            return Outcome("holds", path, source.lines_of(span))
        then = _inline(without_secrets(wanted.text.decode()))
        if not (span := replacement(source, wanted)):
            return Outcome("missing", path, message=f"{path} no longer has {then} where it was cited.")
        first, last = source.lines_of(span)
        now = shorten(shown(source, first, last), NOW_CHARS_MAX)
        says = _inline(now)
        message = f"{path}:{first} now says {says}, not {then}."
        if says == then or source.is_comment(span) > captured.get("isComment", False):
            change = "is now in a comment" if source.is_comment(span) else "has changed in a part that is not shown"
            message = f"{path}:{first} {change}: {says}."
        return Outcome("changed", path, (first, last), now, message)

    def _moved(self, cited: Evidence, moves: Moves) -> Outcome:
        path = tidy(cited["path"])
        moved = moves.follow(path, cited.get("captured", {}))
        outcome = self._at(moved, cited) if moved else None
        if outcome is None:
            state = "is now a folder" if self._files.exists(path) else "does not exist"
            return Outcome("missing", path, message=f"{path} {state}.")
        message = f"{path} has moved to {moved}. {outcome.message}".strip()
        return Outcome("missing", path, message=message) if cited.get("byName") else outcome._replace(message=message)

    def _is_elsewhere(self, cited: Evidence, path: str) -> bool:
        history, captured = self._history, cited.get("captured", {})
        commit, is_uncommitted = captured.get("commit"), captured.get("isUncommitted")
        if not commit or (history.has(commit) and not is_uncommitted) or not history.head:
            return False
        fork, cited_path = history.fork(commit), self._files.stored_as(tidy(cited["path"])) or path
        # Squashing and rebasing keep the text, though not the commit.
        if _is_in(history.versions(fork, *dict.fromkeys([cited_path, path])), cited):
            return False
        branch = captured.get("branch")
        if is_uncommitted and branch == history.branch and history.has(commit):
            # The edit was made here. It has been undone, unless it was taken to another branch.
            return _is_in(history.versions_elsewhere(cited_path), cited)
        # A shallow clone lacks most of its own commits.
        is_cut_off = history.is_shallow and not fork and not is_uncommitted
        return not (is_cut_off and branch and branch in (history.branch, "main", "master"))
