"""Lessons from a command that failed in a conversation and later passed, and the decisions made in one."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from cairn.indexer.mining.commands import Command
from cairn.indexer.mining.rules.decisions import decisions_in
from cairn.indexer.mining.rules.finding import Finding
from cairn.indexer.mining.rules.prose import fixes_in
from cairn.indexer.mining.shelf import Clue, Learnt, Miner, Note, learnt
from cairn.indexer.mining.topics import opening
from cairn.memory.text.errors import errors_in

# In notes. Past this, what lies between a failure and a pass is no account of the fix.
_LOOKED_BACK = 120
_STEPS_TOLD = 6
_STEP_CHARS = 300
_ERRORS_TOLD = 4


def _command(note: Note) -> Command | None:
    return Command.of(note.metadata["command"]) if note.type == "command" and "command" in note.metadata else None


def _output(note: Note) -> str:
    return note.text.removeprefix(f"$ {note.metadata['command']}")


def _errors(note: Note) -> set[str]:
    return {error.signature for error in errors_in(_output(note))}


def _problem(failed: Note) -> str:
    errors = [error.line for error in errors_in(_output(failed))[:_ERRORS_TOLD]]
    lines = errors or _output(failed).strip().splitlines()[-_ERRORS_TOLD:]
    return "\n".join([f"$ {opening(failed.metadata['command'], _STEP_CHARS)}", *(opening(line) for line in lines)])


def _is_action(note: Note) -> bool:
    command = _command(note)
    return note.type == "edit" or bool(command and note.metadata.get("outcome") != "failed" and not command.only_looks)


def _told(note: Note) -> str:
    return opening(f"$ {note.metadata['command']}" if _command(note) else note.text, _STEP_CHARS)


def _lesson(failed: Note, between: list[Note], again: Note, after: Note | None) -> Learnt | None:
    steps = [note for note in between if _is_action(note)][-_STEPS_TOLD:]
    before, now = _command(failed), _command(again)
    if before and now and before.line != now.line and before.arguments == now.arguments and not steps:
        steps = [again]
    # With no step on record, somebody may have said what was done.
    steps = steps or [note for note in between if note.type in ("prompt", "answer")][-1:]
    if not steps:
        return None
    answers = [note for note in between if note.type == "answer"]
    said = [*answers[-1:], *filter(None, [after])]
    causes = (found.cause for note in (*answers, *said) for found in fixes_in("", note.text))
    solution = "\n".join(dict.fromkeys(map(_told, sorted({*said, *steps}, key=lambda note: (note.at, note.number)))))
    finding = Finding(_problem(failed), next(filter(None, causes), ""), solution)
    return learnt("conversation", finding, failed, *steps, again, *said)


class Attempt(Miner):
    """A command. The one that passed is the anchor."""

    def _key(self, command: Command) -> str:
        return f"{self.note.thread} {command.program}"

    def clues(self) -> Iterator[Clue]:
        if self.note.metadata.get("outcome") == "failed" and (command := _command(self.note)):
            yield "failed", self._key(command)

    def _since_it_last_passed(self, command: Command) -> tuple[list[Note], list[int]]:
        """The notes up to this one, and where among them it was tried."""
        notes, tries = [self.note], [0]
        for note in self.shelf.before(self.note, _LOOKED_BACK):
            if (earlier := _command(note)) and command.repeats(earlier):
                if note.metadata.get("outcome") == "passed":
                    break
                tries += [len(notes)] * (note.metadata.get("outcome") == "failed")
            notes.append(note)
        return notes[::-1], [len(notes) - 1 - index for index in reversed(tries)]

    def lessons(self) -> Iterator[Learnt]:
        command = _command(self.note)
        if not command or self.note.metadata.get("outcome") != "passed" or command.only_looks:
            return
        if not self.shelf.clued(self.note, "failed", [self._key(command)]):
            return
        notes, tries = self._since_it_last_passed(command)
        after = next((note for note in self.shelf.after(self.note, 1) if note.type == "answer"), None)
        for first, second in pairwise(tries):
            failed, again = notes[first], notes[second]
            # Each error was mended by what came just before the first try without it. A pipe can hide a failure.
            is_gone = _errors(failed).isdisjoint(_errors(again)) and (again is self.note or _errors(failed))
            summary = after if again is self.note else None
            if is_gone and (lesson := _lesson(failed, notes[first + 1 : second], again, summary)):
                yield lesson


class Turn(Miner):
    """A prompt or an answer."""

    def affected(self) -> Iterator[Note | None]:
        return takewhile(lambda note: note.type == "command", self.shelf.before(self.note, 1))

    def lessons(self) -> Iterator[Learnt]:
        for decision in decisions_in("", self.note.text, False):
            yield learnt("conversation", decision, self.note, kind="decision")
