"""Pieces, cleaned and packed into `ingest` requests."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson

from cairn.contract import limits
from cairn.ingest import cleaning
from cairn.ingest.source import Piece, Problem

# A single write waits for one batch, so this is about a tenth of a second of the writer's time.
_BYTES = 600 * limits.KIB
_NOTES = limits.BATCH_REQUESTS_MAX
_BLANK = "It holds no text, or only what Cairn put there."


class Step(NamedTuple):
    """One entry of a request's lists."""

    piece: Piece
    field: str
    value: Any
    size: int


def _note_step(piece: Piece, note: Mapping[str, Any], is_project_fixed: bool) -> Step:
    if (fit := cleaning.cleaned(note)) is None:
        return _end_step(piece, note["source"])
    item: dict[str, Any] = {"note": fit}
    if piece.moved_from and note is piece.notes[0]:
        item["movedFrom"] = piece.moved_from
    if piece.project and not is_project_fixed:
        item["project"] = piece.project
    try:
        return Step(piece, "notes", item, len(orjson.dumps(item)))
    except orjson.JSONEncodeError as error:
        raise cleaning.Unfit(f"Its source gave a note that is not JSON: {error}.") from None


def _end_step(piece: Piece, source: str) -> Step:
    return Step(piece, "ended", cleaning.identifier(source), len(source))


def _cursor_step(piece: Piece, key: str, value: str | None) -> Step:
    return Step(piece, "cursors", (cleaning.identifier(key), value and cleaning.line(value)), len(key + (value or "")))


def steps_of(piece: Piece, is_project_fixed: bool) -> tuple[list[Step], list[Problem]]:
    """What can be sent, and why the rest cannot. Cursors come last, and only if all before them is fit."""
    steps, causes = [], []
    for note in piece.notes:
        try:
            steps.append(_note_step(piece, note, is_project_fixed))
        except cleaning.Unfit as error:
            causes.append(str(error))
    blank = [Problem(piece.name, _BLANK, is_failure=False) for step in steps if step.field == "ended"]
    try:
        steps += [_end_step(piece, source) for source in piece.ended]
        steps += [] if causes else [_cursor_step(piece, *pair) for pair in piece.cursors.items()]
    except cleaning.Unfit as error:
        causes.append(str(error))
    return steps, [*blank, *(Problem(piece.name, cause) for cause in causes)]


class Batch:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._bytes = 0
        self._counts = dict.fromkeys(("notes", "ended", "cursors"), 0)

    def has_room(self, steps: list[Step]) -> bool:
        """An empty batch has room for any one step."""
        is_small = self._bytes + sum(step.size for step in steps) <= _BYTES
        return (is_small and max(self._counts.values()) + len(steps) <= _NOTES) or not (self.steps or steps[1:])

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self._bytes += step.size
        self._counts[step.field] += 1

    def ends(self, sources: set[str]) -> bool:
        """The server ends notes last, so one that comes back must wait for the next batch."""
        return self._counts["ended"] > 0 and any(s.field == "ended" and s.value in sources for s in self.steps)


def fields_of(steps: list[Step]) -> dict[str, Any]:
    cursors = dict(step.value for step in steps if step.field == "cursors")
    return {
        "notes": [step.value for step in steps if step.field == "notes"],
        "ended": [step.value for step in steps if step.field == "ended"],
        "cursors": {key: value for key, value in cursors.items() if value},
        "dropCursors": [key for key, value in cursors.items() if not value],
    }
