"""Which files a source may read: ignore files, and a walk that honours them."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from cairn.checkout.decoding import decode
from cairn.checkout.project import repository_root
from cairn.client.teams import git_folders
from cairn.contract.errors import Rejected
from cairn.ingest.source import Problem

# Other people's files, and generated ones. A `!` line in .cairnignore brings one back.
SKIPPED = {"node_modules", "bower_components", "site-packages", "__pycache__", "venv", "vendor", "dist", "build"}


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
        self._start, self.rules = start, rules[::-1]
        # Most entries match no rule, which two expressions can tell at once.
        self._names = _any_of([rule for rule in rules if rule.is_for_names])
        self._paths = _any_of([rule for rule in rules if not rule.is_for_names])

    def deciding(self, folder: str, name: str, is_folder: bool) -> _Rule | None:
        path = folder[self._start :] + name
        if self._names.fullmatch(name) or self._paths.fullmatch(path):
            for rule in self.rules:
                if (is_folder or not rule.is_for_folders) and rule.regex.fullmatch(name if rule.is_for_names else path):
                    return rule
        return None


def git_folder(root: Path) -> Path:
    """Where a repository keeps its refs, which a worktree or a submodule only points to."""
    try:
        return git_folders(root)[1].resolve()
    except ValueError:  # its `.git` holds a NUL
        return root / ".git"


def _steps(path: str) -> list[tuple[str, str]]:
    """Each name in it, after its folder."""
    return [(path[: name.start()], name[0]) for name in re.finditer("[^/]+", path)]


class Ignored:
    """What .cairnignore, .gitignore and .git/info/exclude leave out, in that order of authority.

    Here a folder is named from the top of the repository, else from `root`: "" or "docs/adr/".
    """

    def __init__(self, root: Path, *, with_git: bool = True) -> None:
        self._root = root
        self._kinds = (".cairnignore", ".gitignore") if with_git else (".cairnignore",)
        self.top = repository_root(root) or root
        # Ignore files that could not be read.
        self.problems: list[Problem] = []
        self._known: dict[tuple[str, str], list[_IgnoreFile]] = {}

    def __call__(self, path: Path) -> bool:
        """The path need not exist. A relative one starts at `root`."""
        path = Path(os.path.normpath(self._root / path))
        if self.top not in path.parents:
            return False
        return self.excludes(path.relative_to(self.top).as_posix(), is_folder=os.path.isdir(path))

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        """For a path from the top."""
        *above, (folder, name) = _steps(path)
        return any(self.verdict(*step, True) for step in above) or self.verdict(folder, name, is_folder)

    def verdict(self, folder: str, name: str, is_folder: bool, *, is_skipped: bool = False) -> bool:
        """On one entry, whatever is said of the folders above it. Only .cairnignore has a say on a skipped one."""
        for kind in self._kinds[:1] if is_skipped else self._kinds:
            for file in self._files(folder, kind):
                if rule := file.deciding(folder, name, is_folder):
                    return rule.excludes
        return is_skipped

    def admit(self, path: str) -> None:
        """Drop the rules that exclude this folder, because one such as `*` would exclude all that it holds too."""
        for folder, name in _steps(path):
            for file in (file for kind in self._kinds for file in self._files(folder, kind)):
                while (rule := file.deciding(folder, name, True)) and rule.excludes:
                    file.rules.remove(rule)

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


class File(NamedTuple):
    path: str  # absolute
    stat: os.stat_result


class Walk:
    """The files under a folder whose names are wanted, or the one file that `root` is. No link is followed."""

    def __init__(self, root: Path, is_wanted: Callable[[str], object]) -> None:
        self._root, self._is_wanted = root, is_wanted
        self._ignored = Ignored(root)
        self._links: list[str] = []
        self._entered: set[str] = set()
        self._excluded = 0
        # What could not be looked at: a file at or under one of these paths may well be there.
        self.unseen: list[str] = []

    def __iter__(self) -> Iterator[File | Problem]:
        if not os.path.isdir(self._root):
            yield self._file(str(self._root))
            return
        start = "".join(f"{name}/" for name in self._root.relative_to(self._ignored.top).parts)
        self._ignored.admit(start)
        pending, is_empty = [(str(self._root), start)], True
        while pending:
            for found in self._folder(*pending.pop(), pending):
                is_empty = False
                yield found
        yield from filter(None, map(self._unfollowed, self._links))
        if self._ignored.problems:
            self.unseen.append(str(self._root))
            yield from self._ignored.problems
        elif is_empty and self._excluded:
            yield Problem(str(self._root), "Its files are all excluded by .gitignore or .cairnignore.", False)

    def _folder(self, path: str, folder: str, pending: list[tuple[str, str]]) -> Iterator[File | Problem]:
        try:
            with os.scandir(path) as listing:
                entries = {entry.name: (entry.path, entry.is_symlink(), _is_folder(entry)) for entry in listing}
        except OSError as error:
            yield self._unreadable(path, error)
            return
        if "pyvenv.cfg" in entries and self._entered:
            return
        self._entered.add(path)
        below = []
        for name, (inner, is_link, is_folder) in sorted(entries.items()):
            if not is_folder and not self._is_wanted(name):
                continue
            is_skipped = name[0] == "." or (is_folder and name in SKIPPED)
            if name == ".git" or self._ignored.verdict(folder, name, is_folder, is_skipped=is_skipped):
                self._excluded += not is_skipped
            elif is_link:
                self._links.append(inner)
            elif is_folder:
                below.append((inner, f"{folder}{name}/"))
            else:
                yield self._file(inner)
        pending += reversed(below)

    def _file(self, path: str) -> File | Problem:
        try:
            found = os.stat(path)
        except OSError as error:
            return self._unreadable(path, error)
        # Opening a pipe would wait for ever.
        return File(path, found) if S_ISREG(found.st_mode) else Problem(path, "It is not a regular file.", False)

    def _unreadable(self, path: str, error: OSError) -> Problem:
        self.unseen.append(path)
        return Problem(path, cause_of(error))

    def _unfollowed(self, link: str) -> Problem | None:
        """Nothing if its target is read under its own name."""
        target = os.path.realpath(link)
        folder, name = os.path.split(target)
        if target in self._entered or (folder in self._entered and self._is_wanted(name) and os.path.isfile(target)):
            return None
        return Problem(link, f"It is a link to {target}, and links are not followed.", False)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # links in a circle
        return False
