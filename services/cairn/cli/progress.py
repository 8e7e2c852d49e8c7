"""Show how far a long run has come: as a bar on a terminal, else as a line now and then."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from cairn.cli.output import counted, warn
from cairn.ingest.source import Expected, Piece

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_QUIET_SECONDS = 0.5
_BAR_SECONDS, _LINE_SECONDS = 0.1, 5.0


class Progress:
    def __init__(self, name: str) -> None:
        self._name, self._is_terminal = name, sys.stderr.isatty()
        self._pieces = self._notes = 0
        self._total: int | None = None
        self._due_at = time.monotonic() + (_QUIET_SECONDS if self._is_terminal else _LINE_SECONDS)
        self._bar: Bar | None = None

    def __call__(self, item: Piece | Expected) -> None:
        if isinstance(item, Expected):
            self._total = self._pieces + item.pieces
        else:
            self._pieces, self._notes = self._pieces + 1, self._notes + len(item.notes)
        if (now := time.monotonic()) >= self._due_at:
            self._due_at = now + (_BAR_SECONDS if self._is_terminal else _LINE_SECONDS)
            self._show(f"{self._name}: {counted(self._notes, 'note')} read")

    def _show(self, text: str) -> None:
        if not self._is_terminal:
            return warn(text + (f", {min(self._pieces / self._total, 1):.0%}" if self._total else ""))
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress as Bar

            self._bar = Bar(console=Console(stderr=True), transient=True)
            self._bar.add_task(text, total=self._total)
            self._bar.start()
        return self._bar.update(self._bar.task_ids[0], description=text, completed=self._pieces, total=self._total)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
