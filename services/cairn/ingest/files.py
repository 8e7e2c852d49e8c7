"""Which files a source may read: ignore files, and a walk that honours them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from cairn.checkout.project import repository_root
from cairn.contract.errors import Rejected
from cairn.ingest.decoding import decode
from cairn.ingest.source import Problem

# Other people's files, and generated ones. A `!` line in .cairnignore brings one back.
_SKIPPED = frozenset(
    {"node_modules", "bower_components", "site-packages", "__pycache__", "venv", "vendor", "dist", "build", "target"}
)


class _Rule(NamedTuple):
    regex: re.Pattern[str]
    excludes: bool
    is_for_folders: bool
    is_for_names: bool


def _rule(line: str) -> _Rule | None:
    """It matches an entry itself and nothing below it, as in git. None for a line that git discards too."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = line if line.endswith("\\ ") else line.rstrip()
    glob = line.removeprefix("!").removesuffix("/")
    *above, last = glob.removeprefix("/").split("/")
    anchored = "/".join(["", *above, {"*": "?*", "**": "**/?*"}.get(last, last)])
    try:
        regex = GitIgnoreSpecPattern(anchored).regex
    except (ValueError, re.error):
        return None
    return _Rule(regex, not line.startswith("!"), line.endswith("/"), "/" not in glob) if regex else None


def _any_of(rules: list[_Rule]) -> re.Pattern[str]:
    return re.compile("|".join(re.sub(r"\(\?P<\w+>", "(?:", rule.regex.pattern) for rule in rules))


class _IgnoreFile:
    def __init__(self, start: int, rules: list[_Rule]) -> None:
        self._start, self._rules = start, rules[::-1]
        # Most entries match no rule, which two expressions can tell at once.
        self._names = _any_of([rule for rule in rules if rule.is_for_names])
        self._paths = _any_of([rule for rule in rules if not rule.is_for_names])

    def excludes(self, folder: str, name: str, is_folder: bool) -> bool | None:
        path = folder[self._start :] + name
        if self._names.fullmatch(name) or self._paths.fullmatch(path):
            for regex, excludes, is_for_folders, is_for_names in self._rules:
                if (is_folder or not is_for_folders) and regex.fullmatch(name if is_for_names else path):
                    return excludes
        return None


def git_folder(root: Path) -> Path:
    """Where a repository keeps its refs, which a worktree or a submodule only points to."""
    folder = root / ".git"
    try:
        if folder.is_file():
            folder = root / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
            folder /= os.fsdecode((folder / "commondir").read_bytes()).strip()
    except (OSError, ValueError):
        pass
    return folder.resolve()


class Ignored:
    """What .cairnignore, .gitignore and .git/info/exclude leave out, in that order of authority.

    Here a folder is named from the top of the repository, else from `root`: "" or "docs/adr/".
    """

    def __init__(self, root: Path, *, with_git: bool = True) -> None:
        self._root, self._with_git = root, with_git
        self.top = repository_root(root) or root
        # Ignore files that could not be read.
        self.problems: list[Problem] = []
        self._known: dict[tuple[str, str], list[_IgnoreFile]] = {}

    def __call__(self, path: Path) -> bool:
        """The path need not exist. A relative one starts at `root`."""
        path = Path(os.path.normpath(self._root / path))
        if not path.is_relative_to(self.top):
            return False
        return self.excludes(path.relative_to(self.top).as_posix(), is_folder=os.path.isdir(path))

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        """For a path from the top."""
        folder, names = "", path.split("/")
        for depth, name in enumerate(names, 1):
            if self.verdict(folder, name, is_folder or depth < len(names)):
                return True
            folder += f"{name}/"
        return False

    def verdict(self, folder: str, name: str, is_folder: bool, kind: str | None = None) -> bool | None:
        """On one entry, whatever is said of the folders above it. None if no rule speaks of it."""
        for each in (kind,) if kind else (".cairnignore", ".gitignore")[: 1 + self._with_git]:
            for file in self._files(folder, each):
                if (verdict := file.excludes(folder, name, is_folder)) is not None:
                    return verdict
        return None

    def _files(self, folder: str, kind: str) -> list[_IgnoreFile]:
        """The nearest first."""
        if (files := self._known.get((folder, kind))) is None:
            files = self._load(f"{self.top}/{folder}{kind}", len(folder))
            if folder:
                files += self._files(folder[: folder.rfind("/", 0, -1) + 1], kind)
            elif kind == ".gitignore":
                files += self._load(f"{git_folder(self.top)}/info/exclude", 0)
            self._known[folder, kind] = files
        return files

    def _load(self, path: str, start: int) -> list[_IgnoreFile]:
        if not os.path.isfile(path):
            return []
        try:
            lines = decode(path, Path(path).read_bytes()).text.split("\n")
        except (OSError, Rejected) as error:
            self.problems.append(Problem(path, f"{cause_of(error)} Nothing that it may exclude was read."))
            lines = ["*"]
        rules = [rule for line in lines if line.strip() and not line.startswith("#") and (rule := _rule(line))]
        return [_IgnoreFile(start, rules)] if rules else []


def cause_of(error: OSError | Rejected) -> str:
    """As a sentence about a file."""
    if isinstance(error, OSError):
        return f"It cannot be read: {error.strerror or error}."
    return f"It {error.message.removeprefix(error.remedy['field'] + ': ')}."
