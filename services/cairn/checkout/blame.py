"""Which commits a line or a file comes from: what a client adds to `why`."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cairn.checkout import ancestry
from cairn.checkout.ancestry import safe
from cairn.checkout.git import GitError, git
from cairn.checkout.project import repository_root
from cairn.contract.errors import Rejected, invalid
from cairn.contract.limits import MIB, NAME_CHARS_MAX

if TYPE_CHECKING:
    from cairn.contract.blame import Blame

_IGNORED_REVISIONS = ".git-blame-ignore-revs"
_COMMITS_MAX = 5
_EXAMINED_MAX = 20
_FILE_BYTES_MAX = 16 * MIB
_TEXT_CHARS_MAX = 500
# git follows a move only if enough text moved, and counts only the lines that it is asked about.
_NEIGHBOURS = 20
_HEADER = re.compile(rb"([0-9a-f]{40,64}) (\d+) (\d+)(?: \d+)?")
_LEAVES = re.compile(r"^(?:[/\\]|[A-Za-z]:[/\\]|~[/\\])|(?:^|[/\\])\.\.(?:[/\\]|$)|[\x00-\x1f\ud800-\udfff]")
_SHALLOW = "This shallow clone ends at {}, so what is older cannot be traced. Get the rest with: git fetch --unshallow"


def _refusal(field: str, path: str, cause: str) -> Rejected:
    return invalid(field, f"{safe(path, NAME_CHARS_MAX)} {cause}")


def _inside(root: Path, written: str) -> str:
    """With links followed."""
    file = Path(os.path.realpath(root / written))
    if not file.is_relative_to(root):
        raise _refusal("path", written, "is a link that leads out of the checkout")
    if os.path.isdir(file):
        raise _refusal("path", written, "is a folder; name a file")
    if (inner := repository_root(file.parent)) != root:
        raise _refusal("path", written, f"is in another repository; ask from {inner}")
    return file.relative_to(root).as_posix()


def _lines(root: Path, path: str) -> list[bytes]:
    """As git counts them."""
    if not (root / path).is_file():
        raise _refusal("path", path, "is not in the working tree. If it was deleted, ask without a line")
    with (root / path).open("rb") as file:
        data = file.read(_FILE_BYTES_MAX + 1)
    if b"\0" in data[:8000]:
        raise _refusal("line", path, "is binary to git, which traces no lines in it. Ask without a line")
    if len(data) > _FILE_BYTES_MAX:
        raise _refusal("line", path, f"is over {_FILE_BYTES_MAX // MIB} MiB, too large to trace. Ask without a line")
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n").split(b"\n") if data else []


def _ignore_file(root: Path) -> Path | None:
    file = root / _IGNORED_REVISIONS
    return file if file.is_file() and not file.is_symlink() else None


def _origin(root: Path, path: str, line: int, *options: str) -> tuple[str, str, int]:
    """The line's commit, and its path and number there."""
    span = f"-L{max(line - _NEIGHBOURS, 1)},{line + _NEIGHBOURS}"
    listed = git(root, "blame", "--line-porcelain", "-w", "-M", "-C", "--no-textconv", span, *options, "--", path)
    records = listed.split(b"\n")
    start, header = next(
        (index, match)
        for index, record in enumerate(records)
        if (match := _HEADER.fullmatch(record)) and int(match[3]) == line
    )
    name = next(record for record in records[start:] if record.startswith(b"filename ")).removeprefix(b"filename ")
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return header[1].decode(), os.fsdecode(name), int(header[2])


def _traced(root: Path, path: str, line: int, notices: list[str]) -> tuple[str, str, int]:
    ignoring = ["--ignore-revs-file", _IGNORED_REVISIONS] if _ignore_file(root) else []
    try:
        sha, origin, number = _origin(root, path, line, *ignoring)
        # git looks for a move by today's text, which an ignored commit may have changed.
        return _origin(root, origin, number, *ignoring, sha) if ignoring and sha.strip("0") else (sha, origin, number)
    except GitError as error:
        if error.status is None:
            raise
        notices.append(safe(f"The revisions to ignore were not ignored: {error}", _TEXT_CHARS_MAX))
        return _origin(root, path, line, "--no-ignore-revs-file")


def _of_line(root: Path, head: str | None, path: str, line: int, history: list[ancestry.Change]) -> Blame:
    lines, notices = _lines(root, path), list[str]()
    if line > len(lines):
        raise _refusal("line", path, f"ends at line {len(lines):,}" if lines else "is empty")
    found: Blame = {"commits": [], "notices": notices}
    if text := safe(lines[line - 1].decode(errors="replace"), _TEXT_CHARS_MAX):
        found["text"] = text
    # A renamed file has no commit under its new name until the rename is committed, but blame follows it.
    is_traceable = head and git(root, "ls-files", "--", path)
    sha, origin, number = _traced(root, path, line, notices) if is_traceable else ("", path, line)
    if not head or not sha.strip("0"):
        notices.append(f"Line {line} is not committed yet." if is_traceable else "This file is not committed yet.")
        found["uncommitted"] = True
        if history:
            found["previousAt"] = history[0].at
        return found
    previous = next((each for each in ancestry.changes(root, sha, origin, 2) if each.sha != sha), None)
    if commit := ancestry.blamed(root, head, sha, origin, previous):
        found["commits"].append({**commit, "line": number})
    else:
        notices.append(_SHALLOW.format(sha[:7]))
    return found


def _of_file(root: Path, head: str | None, path: str, history: list[ancestry.Change]) -> Blame:
    exists, notices = os.path.lexists(root / path), list[str]()
    if not (head and history):
        return {"commits": [], "uncommitted": True, "notices": ["This file is not committed yet."]}
    if not exists:
        notices.append("This file is no longer in the working tree.")
    file = _ignore_file(root)
    ignored = re.findall(r"(?m)^\s*([0-9a-f]{40,64})", file.read_text(errors="replace")) if file else []
    pairs = [pair for pair in zip(history, [*history[1:], None], strict=True) if pair[0].sha not in ignored]
    found: Blame = {"commits": [], "notices": notices}
    for change, previous in pairs[:_COMMITS_MAX]:
        if commit := ancestry.blamed(root, head, change.sha, change.path, previous):
            found["commits"].append(commit)
        else:
            notices.append(_SHALLOW.format(change.sha[:7]))
    return found


def blame(root: Path, request: Mapping[str, Any]) -> dict[str, Any]:
    """Empty outside a repository, and for a malformed request, which is left for the server to refuse."""
    written, line = request.get("path"), request.get("line")
    line = int(line) if isinstance(line, float) and line.is_integer() else line
    is_path = isinstance(written, str) and written.strip() and len(written) <= NAME_CHARS_MAX
    if not is_path or _LEAVES.search(str(written)) or not (line is None or (type(line) is int and line > 0)):
        return {}
    root = root.resolve()
    if repository_root(root) != root:
        return {}
    try:
        path, head = _inside(root, str(written)), ancestry.head_of(root)
        history = ancestry.changes(root, head, path, 1 if line else _EXAMINED_MAX) if head else []
        if not history and not os.path.lexists(root / path):
            raise _refusal("path", path, "is not in the checkout, nor in its history")
        found = _of_line(root, head, path, line, history) if line else _of_file(root, head, path, history)
    except OSError as error:
        raise _refusal("path", str(written), f"cannot be read: {error.strerror}") from None
    return {**found, "path": path}
