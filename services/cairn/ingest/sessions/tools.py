"""What is kept of a command or an edit."""

import re
from typing import NamedTuple

from cairn.ingest.sessions.clipping import FAILURE, as_shown, excerpt, opening
from cairn.ingest.sessions.folders import Folder, names_secret_file
from cairn.ingest.sessions.shell import Step, steps_of
from cairn.ingest.sessions.turns import Command, Edit, Outcome, Result

_COMMAND_CHARS_MAX = 2000
_CHANGE_CHARS_MAX = 1200
_SUBJECT_CHARS_MAX = 100
_WORDS_CHECKED_MAX = 200

_MASKS = frozenset({"tail", "head", "tee", "grep", "rg", "cat", "sed", "true", "echo"})
_SPELLERS = frozenset({"echo", "printf", "sed", "perl", "cat", "tee"})
_PATH = re.compile(r"[^\s\0'\"(){};]{1,300}")
_COMPLAINT = re.compile(
    r"[\w./-]+: .*\b(?:no such file or directory|permission denied|is a directory|command not found)", re.IGNORECASE
)
_COMMITTED = re.compile(r"^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
_MESSAGE = re.compile(r"""\bcommit\b.*? -[a-z]*m ?(?:"\$\(cat <<.*\n\s*(.+)|"([^"\n]+)|'([^'\n]+))""")


class Kept(NamedTuple):
    text: str
    metadata: dict[str, str]
    commits: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


def _paths(words: list[str], command: Command, steps: list[Step], folder: Folder) -> list[str]:
    """Each word that may be a path, from each folder that the command visits."""
    starts = [command.folder]
    for step in steps:
        if step.program in ("cd", "pushd") and step.words and len(starts) < 4:
            start = step.words[0]
            starts.append(f"{starts[-1]}/{start}" if starts[-1] and not start.startswith("/") else start)
    values = dict.fromkeys(word.rpartition("=")[2].lstrip("@") for word in words[:_WORDS_CHECKED_MAX])
    paths = [value for value in values if _PATH.fullmatch(value) and not value.startswith("-")]
    return [folder.name(path, start) for path in paths for start in starts]


def _is_private(command: Command, steps: list[Step], folder: Folder) -> bool:
    shown = [word for step in steps if step.shows_files for word in step.words]
    given = [word for step in steps if step.program not in ("rm", "mkdir", "tee", "touch") for word in step.words]
    return (
        names_secret_file(command.text)
        or any(map(folder.is_private, _paths(shown, command, steps, folder)))
        or any(map(folder.is_private_input, _paths(given, command, steps, folder)))
    )


def _wording(command: Command, steps: list[Step], folder: Folder) -> str:
    """A command that spells out what it writes to a private file is an edit of that file."""
    spelling = [step for step in steps if step.program in _SPELLERS]
    # `pytest | tee out.log` spells out nothing.
    is_literal = "<<" in command.text or any(step.program != "tee" for step in spelling)
    written = _paths([file for step in spelling for file in step.writes], command, steps, folder) if is_literal else []
    if private := [name for name in written if folder.is_private(name)]:
        return f"{' … '.join(step.program for step in steps[:10])} … > {opening(private[-1], _SUBJECT_CHARS_MAX)}"
    return opening(command.text, _COMMAND_CHARS_MAX)


def _outcome(result: Result, steps: list[Step], output: str) -> Outcome:
    if result.outcome == "failed" and result.exit_code == 1 and not output and steps and steps[-1].is_search:
        return "unknown"  # it found nothing
    # `pytest | tail` and `make; echo $?` exit with the status of their last program.
    is_masked = len(steps) > 1 and steps[-1].after != "&&" and steps[-1].program in _MASKS
    if result.outcome == "passed" and is_masked and FAILURE.search(output):
        return "passed" if any(step.shows_files or "logs" in step.words for step in steps) else "failed"
    return result.outcome


def _output(output: str, command: Command, steps: list[Step], folder: Folder) -> str:
    if any(step.is_cairn for step in steps):
        return ""
    is_private = _is_private(command, steps, folder)
    if not (is_private or any(step.shows_files for step in steps)):
        return excerpt(output)
    lines = output.split("\n")
    kept = [line for line in lines if _COMPLAINT.match(line) or (not is_private and FAILURE.match(line))]
    cause = "the command touches a private file" if is_private else "it may hold the contents of a file"
    return excerpt("\n".join(kept if len(kept) == len(lines) else [*kept, f"[output withheld: {cause}]"]))


def _commits(wording: str, outcome: Outcome, output: str) -> tuple[str, ...]:
    made = [f"{sha} {subject}" for sha, subject in _COMMITTED.findall(output)]
    if not made and outcome in ("passed", "unknown") and (message := _MESSAGE.search(wording)):
        made = [message[message.lastindex or 0]]
    return tuple(opening(commit, _SUBJECT_CHARS_MAX) for commit in made)


def of_command(command: Command, result: Result, folder: Folder) -> Kept:
    steps = steps_of(command.text)
    wording, output = _wording(command, steps, folder), as_shown(result.output)
    outcome = _outcome(result, steps, output)
    is_telling = outcome == "failed" or (outcome == "unknown" and FAILURE.search(output))
    shown = _output(output, command, steps, folder) if output and is_telling else ""
    metadata = {"command": wording}
    if outcome in ("passed", "failed"):
        metadata["outcome"] = outcome
    if result.exit_code:
        metadata["exitCode"] = str(result.exit_code)
    is_commit = any(step.program == "git" and "commit" in step.words for step in steps)
    commits = _commits(wording, outcome, output) if is_commit else ()
    return Kept(f"$ {wording}\n{shown}".rstrip(), metadata, commits)


def of_edit(edit: Edit, folder: Folder) -> Kept:
    files = tuple(folder.name(file) for file in edit.files)
    is_private = any(map(folder.is_private, files))
    change = "[change withheld: a private file]" if is_private else opening(edit.change, _CHANGE_CHARS_MAX)
    return Kept(f"Edited {', '.join(files)}\n{change}".rstrip(), {"files": "\n".join(files)}, files=files)
