"""One conversation's turns as notes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cairn.contract.injected import without_injected
from cairn.contract.times import format_time
from cairn.ingest.sessions.clipping import in_parts
from cairn.ingest.sessions.digest import Digest
from cairn.ingest.sessions.folders import Folder
from cairn.ingest.sessions.tools import of_command, of_edit
from cairn.ingest.sessions.turns import Command, Edit, Heading, Poll, Result, Said, Title, Turn

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft

_WAITING_MAX = 64
_LINES_A_CALL_MAX = 12
_RUNNING_OUTPUT_CHARS_MAX = 200_000
_SEEN_MAX = 200_000
_UNDECODED = re.compile("[\ufffd\ud800-\udfff]")


@dataclass
class Progress:
    """What a later run needs in order to go on."""

    at: int = 0
    is_dated: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    digest: Digest = field(default_factory=Digest)


@dataclass
class Waiting:
    """A call that has no result yet."""

    call: Command | Edit
    awaits: str
    # The offsets of the lines that tell of it. A later run reads them again, so that no cursor need hold their text.
    lines: list[int]
    job: str | None = None
    output: str = ""

    def is_answered_by(self, result: Result) -> bool:
        return result.id == self.awaits or (isinstance(self.call, Command) and self.call.text == result.command)

    def mention(self, offset: int) -> None:
        if offset not in self.lines:
            self.lines.append(offset)
            if len(self.lines) > _LINES_A_CALL_MAX:
                del self.lines[2:4]  # the oldest poll and its result


class Conversation:
    def __init__(self, client: str, heading: Heading, folder: Folder, progress: Progress, since: int = 0) -> None:
        self._client, self.heading, self._folder, self._since = client, heading, folder, since
        self.progress = progress
        self.waiting: dict[str, Waiting] = {}
        # The turns of the conversations that this one may be a fork of, as `identity` gives them.
        self.inherited: set[int] = set()
        self._seen: set[int] = set()
        self.notes: list[NoteDraft] = []
        self.chars = 0

    def add(self, turns: Iterable[Turn], at: int | None, offset: int = 0) -> None:
        """The turns of one record."""
        for turn in turns:
            if isinstance(turn, Title):
                self.progress.digest.name(turn)
            elif not self._is_repeated(turn):
                self._advance(at)
                if isinstance(turn, Said):
                    self._say(turn, at)
                elif isinstance(turn, Result):
                    self._receive(turn, offset)
                elif isinstance(turn, Poll):
                    self._poll(turn, offset)
                else:
                    self._call(turn, offset)

    def take(self) -> list[NoteDraft]:
        notes, self.notes, self.chars = self.notes, [], 0
        return notes

    def sum_up(self) -> None:
        digest = self.progress.digest
        digest.settle()
        if digest.text:
            metadata = {"files": "\n".join(digest.files), "commits": "\n".join(digest.commits)}
            metadata["parent"] = f"{self._client}:{self.heading.parent}" if self.heading.parent else ""
            note: NoteDraft = {"type": "digest", "author": "assistant", "text": digest.text}
            note["metadata"] = {name: value for name, value in metadata.items() if value}
            if digest.heading:
                note["title"] = digest.heading
            self._note("digest", note)

    def _is_repeated(self, turn: Said | Command | Edit | Result | Poll) -> bool:
        if self.inherited:
            if identity(turn) in self.inherited:
                return True
            self.inherited = set()
        if not turn.id:
            return False
        if (mark := identity(turn)) in self._seen:
            return True
        if len(self._seen) == _SEEN_MAX:
            self._seen.clear()
        self._seen.add(mark)
        return False

    def _advance(self, at: int | None) -> None:
        progress = self.progress
        progress.is_dated |= at is not None
        progress.at = max(progress.at, at or (0 if progress.is_dated else self.heading.at or 0))

    def _part(self, kind: str, given: str) -> str:
        if given:
            return given
        counts = self.progress.counts
        counts[kind] = counts.get(kind, 0) + 1
        return f"{kind}-{counts[kind]}"

    def _note(self, part: str, note: NoteDraft) -> None:
        if self.progress.at >= self._since:
            thread = f"{self._client}:{self.heading.id}"
            note["source"], note["thread"], note["at"] = f"{thread}#{part}", thread, format_time(self.progress.at)
            # Output may be binary. The server would refuse it, and the log would never be read past it.
            if not note["text"].isascii() and (readable := _UNDECODED.subn("?", note["text"]))[1] > 2:
                note["text"] = readable[0]
            self.notes.append(note)
            self.chars += len(note["text"])

    def _say(self, said: Said, at: int | None) -> None:
        if not (text := without_injected(said.text).strip()):
            return
        if not said.is_aside:
            self.progress.digest.hear(said._replace(text=text), at)
            while said.type == "prompt" and self.waiting:
                self._abandon()
        # A subagent is prompted by the agent that started it.
        author = "user" if said.type == "prompt" and not self.heading.parent else "assistant"
        part = self._part(said.type, said.id)
        for number, piece in enumerate(in_parts(text), 1):
            self._note(
                part if number == 1 else f"{part}/{number}", {"type": said.type, "author": author, "text": piece}
            )

    def _call(self, call: Command | Edit, offset: int) -> None:
        if call.files if isinstance(call, Edit) else call.text.strip():
            if len(self.waiting) == _WAITING_MAX:
                self._abandon()
            self.waiting[call.id] = Waiting(call, call.id, [offset])

    def _poll(self, poll: Poll, offset: int) -> None:
        for waiting in self.waiting.values():
            if waiting.job == poll.job:
                waiting.awaits = poll.id
                waiting.mention(offset)

    def _receive(self, result: Result, offset: int) -> None:
        waiting = next((each for each in self.waiting.values() if each.is_answered_by(result)), None)
        if waiting is None:
            return
        if not result.is_running:
            earlier = "" if result.command else waiting.output
            self._finish(waiting.call, result._replace(output=earlier + result.output))
            return
        waiting.job = result.job or waiting.job
        waiting.mention(offset)
        if len(waiting.output) < _RUNNING_OUTPUT_CHARS_MAX:
            waiting.output += result.output

    def _abandon(self) -> None:
        """The oldest call, whose result is not going to come."""
        waiting = next(iter(self.waiting.values()))
        self._finish(waiting.call, Result(waiting.call.id, "unknown" if waiting.job else "stopped", waiting.output))

    def _finish(self, call: Command | Edit, result: Result) -> None:
        del self.waiting[call.id]
        if isinstance(call, Command):
            kind, author, kept = "command", "tool", of_command(call, result, self._folder)
        elif result.outcome in ("passed", "unknown"):
            kind, author, kept = "edit", "assistant", of_edit(call, self._folder)
        else:
            return
        self.progress.digest.record(kept.files, kept.commits)
        note: NoteDraft = {"type": kind, "author": author, "text": kept.text, "metadata": kept.metadata}
        if kind == "command":
            note["outsider"] = True
        self._note(self._part(kind, call.id), note)


def identity(turn: Turn) -> int:
    return hash((type(turn), turn))
