"""Run a source in this process, with its cursors in memory."""

from typing import NamedTuple

from cairn.ingest.source import Options, Piece, Problem


class Run(NamedTuple):
    pieces: list
    problems: list

    @property
    def notes(self):
        """By source."""
        return {note["source"]: note for piece in self.pieces for note in piece.notes}

    @property
    def ended(self):
        return [source for piece in self.pieces for source in piece.ended]


class Reader:
    def __init__(self, kind, folder, **options):
        self._kind, self._options = kind, Options(folder, **options)
        self.cursors = {}

    def run(self, stop_after=None):
        """`stop_after` pieces, as if the run were killed there."""
        run = Run([], [])
        for item in self._kind(self._options).read(dict(self.cursors)):
            if isinstance(item, Problem):
                run.problems.append(item)
            elif isinstance(item, Piece):
                run.pieces.append(item)
                self.cursors = {key: value for key, value in (self.cursors | dict(item.cursors)).items() if value}
                if len(run.pieces) == stop_after:
                    break
        return run
