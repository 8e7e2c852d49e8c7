"""Lessons from commits, and from an issue with the pull request that closes it."""

import re
from collections.abc import Iterable, Iterator

from cairn.indexer.mining.notes import Prose
from cairn.indexer.mining.rules.commits import fix_in
from cairn.indexer.mining.rules.decisions import decisions_in
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.shelf import Clue, Learnt, Note, Shelf, learnt
from cairn.indexer.mining.topics import opening
from cairn.memory.text.errors import errors_in

_FILES_NAMED = 5
_WISH = re.compile(r"\b(?:enhancement|feat(?:ure)?|documentation|docs|proposal|chore|idea)\b", re.IGNORECASE)
_DEFECT = re.compile(r"\b(?:bug|defect|regression|crash|fix)", re.IGNORECASE)


def commit_named(shelf: Shelf, note: Note, field: str) -> Note | None:
    """The commit whose id is in this field of a note's metadata."""
    return shelf.with_source(note.project, f"git:{note.metadata[field]}") if field in note.metadata else None


def files_changed(note: Note | None) -> str:
    """A line to add to a fix."""
    files = note.metadata.get("files", "").splitlines() if note else []
    more = f" and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
    return f"\nChanged {', '.join(files[:_FILES_NAMED])}{more}." if files else ""


def message_of(commit: Note) -> str:
    return commit.text.rpartition("\n\nFiles:\n")[0] or commit.text


def _whole(note: Note) -> str:
    return note.text if note.text.startswith(note.title) else f"{note.title}\n\n{note.text}"


def is_reverted(shelf: Shelf, commit: Note | None) -> bool:
    """A revert that was itself reverted does not count."""
    sha = commit and commit.metadata.get("sha")
    reverts = shelf.clued(commit, "reverts", [sha]) if commit and sha else []
    return any(not shelf.clued(revert, "reverts", [revert.metadata.get("sha", "")]) for revert in reverts)


class Commit(Prose):
    method = "commit"

    def find(self) -> Iterable[Finding]:
        found = None if self.note.is_noise else fix_in(message_of(self.note))
        return [found._replace(solution=found.solution + files_changed(self.note))] if found else []

    def clues(self) -> Iterator[Clue]:
        yield from super().clues()
        if reverted := self.note.metadata.get("reverts"):
            yield "reverts", reverted

    def affected(self) -> Iterator[Note | None]:
        yield from super().affected()
        reverted = commit_named(self.shelf, self.note, "reverts")
        for commit in filter(None, (self.note, reverted, reverted and commit_named(self.shelf, reverted, "reverts"))):
            yield commit
            yield from self.shelf.clued(commit, "rests-on", [commit.metadata.get("sha", "")])

    def decisions(self) -> Iterator[Learnt]:
        for decision in () if self.note.is_noise else decisions_in("", message_of(self.note), False):
            yield learnt(self.method, decision, self.note, kind="decision")

    def lessons(self) -> Iterator[Learnt]:
        found = list(super().lessons())
        return iter(() if found and is_reverted(self.shelf, self.note) else found)


class PullRequest(Prose):
    method = "pull-request"

    @property
    def closes(self) -> list[str]:
        return self.note.metadata.get("closes", "").split() if self.note.metadata.get("state") == "merged" else []

    def find(self) -> Iterable[Finding]:
        is_fit = self.note.metadata.get("state") == "merged" and not self.note.is_noise
        return [found] if is_fit and (found := fix_in(_whole(self.note))) else []

    def clues(self) -> Iterator[Clue]:
        yield from super().clues()
        yield from (("closes", issue) for issue in self.closes)

    def _issues(self) -> list[Note]:
        return list(filter(None, (self.shelf.with_source(self.note.project, issue) for issue in self.closes)))

    def affected(self) -> Iterator[Note | None]:
        yield from super().affected()
        yield from self._issues()

    def lessons(self) -> Iterator[Learnt]:
        if self.note.metadata.get("state") != "merged":
            return iter(())
        # The issue has the fix then, with a better account of the problem.
        return self.decisions() if self._issues() else super().lessons()


class Issue(Prose):
    method = "pull-request"

    def find(self) -> Iterable[Finding]:
        """What its reporter proposes is a guess."""
        return [Finding(each.problem) for each in super().find() if each.problem][:1]

    def affected(self) -> Iterable[Note | None]:
        return self.shelf.clued(self.note, "closes", [self.note.source])

    def _is_wish(self, closer: Note) -> bool:
        labels = " ".join([*self.note.version.fields["tags"], *re.findall(r"^\W*\w+[^:\n]{0,20}[]:]", closer.title)])
        return bool(_WISH.search(labels)) and not _DEFECT.search(labels)

    def _problem(self) -> str:
        problem = opening(_whole(self.note))
        return "\n".join(
            [problem, *(error.line for error in errors_in(self.note.text)[:3] if error.line not in problem)]
        )

    def lessons(self) -> Iterator[Learnt]:
        closers = [
            other
            for other in self.affected()
            if other and isinstance(miner := self._miner_of(other), PullRequest) and self.note.source in miner.closes
        ]
        if not closers:
            yield from self.later_fixes()
            return
        closer = max(closers, key=lambda other: other.metadata.get("mergedAt", ""))
        if not self._is_wish(closer):
            found = fix_in(_whole(closer)) or Finding()
            finding = Finding(self._problem(), found.cause, opening(_whole(closer)))
            yield learnt(self.method, finding, self.note, closer)
