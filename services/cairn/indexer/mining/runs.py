"""Lessons from a red CI run and the commit that turned it green."""

from collections.abc import Iterator

from cairn.indexer.mining.changes import commit_named, files_changed, is_reverted, message_of
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.shelf import Clue, Learnt, Miner, Note, learnt
from cairn.indexer.mining.topics import opening

_RED, _GREEN = ("failure", "timed_out", "startup_failure"), "success"
# Cancelled and skipped runs lie between those that count.
_LOOKED_AT = 20


def _decided(runs: Iterator[Note]) -> Note | None:
    return next((run for run in runs if run.metadata.get("conclusion") in (*_RED, _GREEN)), None)


class Run(Miner):
    def _red_before(self) -> Note | None:
        earlier = _decided(self.shelf.before(self.note, _LOOKED_AT))
        is_turn = self.note.metadata.get("conclusion") == _GREEN and earlier and earlier.metadata["conclusion"] in _RED
        return earlier if is_turn else None

    def clues(self) -> Iterator[Clue]:
        if self.note.metadata.get("conclusion") == _GREEN and (sha := self.note.metadata.get("sha")):
            yield "rests-on", sha

    def affected(self) -> Iterator[Note | None]:
        yield _decided(self.shelf.after(self.note, _LOOKED_AT))

    def lessons(self) -> Iterator[Learnt]:
        if not (red := self._red_before()):
            return
        green, sha = self.note, self.note.metadata.get("sha", "")
        problem = opening(red.metadata.get("error") or red.text)
        if red.metadata.get("sha") == sha:
            finding = Finding(problem, "The failure did not depend on the code.", "It passed when it was run again.")
            yield learnt("ci", finding, red, green)
        elif not is_reverted(self.shelf, commit := commit_named(self.shelf, green, "sha")):
            message = message_of(commit) if commit else green.metadata.get("commitMessage", "")
            solution = f"{opening(message)}{files_changed(commit)}\nIt passed again at commit {sha[:12]}.".lstrip()
            yield learnt("ci", Finding(problem, "", solution), red, commit, green)
