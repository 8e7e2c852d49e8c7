"""Run git in a checkout. Text that a user or a store gave goes after `--`, or through `is_commit_id`."""

import os
import re
import sys
from pathlib import Path

from cairn.contract.errors import CairnError

SECONDS_MAX = 30
# CREATE_NO_WINDOW, for `creationflags`. On Windows a child of a process with no console opens one of its own.
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0
# A hook sets the first ones for the repository that it runs in, which need not be the one to read.
_UNSET = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_SHALLOW_FILE"}
_UNSET |= {"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"}
_SET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
_GIT = ["git", "--literal-pathspecs"]
for _setting in ("core.fsmonitor", "core.quotePath", "color.ui", "log.follow", "log.showSignature"):
    _GIT += ["-c", f"{_setting}=false"]


class GitError(CairnError):
    """The message is git's own first line. `status` is None if git did not run to its end."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def is_commit_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{7,64}", text))


def invocation(root: Path, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command and its environment. Paths are literal, and nothing is fetched or locked."""
    environment = {name: value for name, value in os.environ.items() if name not in _UNSET} | _SET
    return [*_GIT, "-C", str(root), *arguments], environment


def git(root: Path, *arguments: str, given: bytes = b"") -> bytes:
    """What it prints. `given` is its standard input."""
    import subprocess  # here, because a hook seldom needs git and cannot afford the import

    command, environment = invocation(root, *arguments)
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, env=environment, timeout=SECONDS_MAX, creationflags=NO_WINDOW
        )
    except OSError as error:
        raise GitError(f"git: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} took more than {SECONDS_MAX} seconds") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(cause or f"git {arguments[0]} ended with {done.returncode}", done.returncode)
    return done.stdout


def ask(root: Path, *arguments: str) -> str | None:
    """The answer, stripped, of a command that says no by ending with 1, such as `rev-parse --verify --quiet`."""
    try:
        return git(root, *arguments).decode(errors="replace").strip()
    except GitError as error:
        if error.status == 1:
            return None
        raise
