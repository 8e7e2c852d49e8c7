"""What git tells of a commit that changed a file, and of how it reached HEAD."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cairn.checkout.git import ask, git
from cairn.contract.limits import NAME_CHARS_MAX
from cairn.contract.secrets import redact
from cairn.contract.times import FOREVER, format_time

if TYPE_CHECKING:
    from cairn.contract.blame import Blamed

_MESSAGE_CHARS_MAX = 3000
# Enough to see the whole of a credential that begins in the part that is kept.
_SCREENED_CHARS = 20_000
_MERGES_MAX = 10
_REBASED_MAX = 100
_REBASE_SECONDS = 5
_BLANK = "(no message)"
_CHANGE = re.compile(rb"\0([0-9a-f]{40,64}) (\d*)\0\n([^\0]+)")


class Change(NamedTuple):
    sha: str
    path: str
    at: str


def safe(text: str, most: int) -> str:
    """As the server accepts it: short, with no credential. It may be blank."""
    shown = "".join(char if char.isprintable() or char == "\n" else " " for char in text[:_SCREENED_CHARS])
    return redact(redact(shown)[:most]).strip()


def _time(seconds: str) -> str:
    return format_time(min(int(seconds) * 1000, FOREVER - 1) if seconds.isdigit() else 0)


def head_of(root: Path) -> str | None:
    return ask(root, "rev-parse", "--verify", "--quiet", "HEAD")


def changes(root: Path, start: str, path: str, most: int) -> list[Change]:
    """The last commits that changed the file, through renames."""
    layout = ["-z", "--name-only", "--root", "--format=%x00%H %at"]
    listed = git(root, "log", *layout, "--follow", "-M", f"-{most}", start, "--", path)
    return [Change(sha.decode(), os.fsdecode(name), _time(at.decode())) for sha, at, name in _CHANGE.findall(listed)]


def _fields(root: Path, sha: str, *placeholders: str) -> list[str]:
    layout = f"--format=format:{'%x00'.join(placeholders)}"
    shown = git(root, "log", "-1", "--encoding=UTF-8", layout, sha, "--")
    return shown.decode(errors="replace").split("\0", len(placeholders) - 1)


def _way_in(root: Path, head: str, commit: str, committed: int) -> tuple[list[str], list[str]]:
    """The merges between the commit and HEAD, innermost first; and the commits that were made with it."""
    listed = git(root, "rev-list", "--ancestry-path", "--parents", "--timestamp", f"{commit}..{head}", "--")
    later = {sha: (int(at), parents) for at, sha, *parents in map(str.split, listed.decode().splitlines())}
    way, merges, sha = [], [], head
    while sha in later:
        way.append(sha)
        parents = later[sha][1]
        # A merge whose first parent already had the commit did not bring it in.
        parent = next(each for each in parents if each in later or each == commit)
        if parent != parents[0]:
            merges.append(sha)
        sha = parent
    rebased = []
    for sha in way[::-1][:_REBASED_MAX]:
        if len(later[sha][1]) > 1 or abs(later[sha][0] - committed) > _REBASE_SECONDS:
            break
        rebased.append(sha)
    return merges[::-1][:_MERGES_MAX], rebased


def blamed(root: Path, head: str, sha: str, path: str, previous: Change | None) -> Blamed | None:
    """None where a shallow clone ends, since that commit only seems to add every file."""
    parents, author, authored, committed, message = _fields(root, sha, "%P", "%aN", "%at", "%ct", "%B")
    if not parents and git(root, "cat-file", "commit", sha).split(b"\n")[1].startswith(b"parent "):
        return None
    merges, rebased = _way_in(root, head, sha, int(committed or 0))
    subjects = (safe(_fields(root, merge, "%s")[0], NAME_CHARS_MAX) or _BLANK for merge in merges)
    found: Blamed = {
        "sha": sha,
        "message": safe(message, _MESSAGE_CHARS_MAX) or _BLANK,
        "author": safe(author, NAME_CHARS_MAX // 4) or "unknown",
        "at": _time(authored),
        "committedAt": _time(committed),
        "path": safe(path.replace("\n", " "), NAME_CHARS_MAX) or "unknown",
        "merges": [{"sha": merge, "subject": subject} for merge, subject in zip(merges, subjects, strict=True)],
        "rebasedWith": rebased,
    }
    if previous:
        found["previousAt"] = previous.at
    return found
