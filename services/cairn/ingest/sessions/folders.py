"""The folder that a conversation was held in: whose it is, and which of its files are private."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path

from cairn.checkout.project import find_project, repository_root
from cairn.ingest.files import Ignored, git_folder

_SECRET_FILE = re.compile(
    r"""(?<![\w.-]) (?:
        \.env(?:[.-](?!example|sample|template|dist)[\w-]+)* | (?!process\.)[\w-]+\.env
        | \.(?:envrc|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars) | id_(?:rsa|dsa|ecdsa|ed25519)
        | [\w.-]{1,80}\.(?:pem|p8|p12|pfx|jks|keystore|tfvars|tfstate)
        | (?:(?<=/)[\w.-]{1,80}|server|client|private|master|secret|signing|deploy|tls|ssl|ca|api|jwt)\.key
        | (?:secrets?|credentials)\.(?:json|ya?ml|toml|ini|txt) | \.aws/credentials | \.kube/config
    ) (?![\w/-]|\.\w)""",
    re.VERBOSE | re.IGNORECASE,
)
# Ignored because they are made by a tool, not because they are private.
_GENERATED = re.compile(
    r"(?:^|/)(?:node_modules|\.?venv|\.?env(?=/)|\.tox|vendor|\.?build|dist|target|out|bin|obj|coverage|\.next|_\w+)(?:/|$)"
)
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")


def names_secret_file(text: str) -> bool:
    return bool(_SECRET_FILE.search(text.replace("\\", "/")))


def _slashed(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _local(cwd: str | None) -> Path | None:
    """None for a path of another system."""
    return Path(os.path.realpath(cwd)) if cwd and os.path.isabs(cwd) and "\0" not in cwd else None


def _root_of(folder: Path | None) -> Path | None:
    try:
        return repository_root(folder) if folder else None
    except OSError:
        return None


def checkouts_of(folder: Path) -> list[Path]:
    """The folder, and every worktree of its repository."""
    found = [folder]
    if root := _root_of(folder):
        common = git_folder(root)
        found += [root, common.parent] if common.name == ".git" else [root]
        for link in common.glob("worktrees/*/gitdir"):
            found.append((link.parent / os.fsdecode(link.read_bytes()).strip()).parent)
    return list(dict.fromkeys(path.resolve() for path in found))


class Folder:
    def __init__(self, cwd: str | None, current: Path) -> None:
        """The ignore files of `current` stand in for those of a folder that is not on this machine."""
        self._cwd = _slashed(cwd) if cwd else None
        self.local = _local(cwd)
        self.root = _root_of(self.local)
        is_here = self.local is not None and os.path.isdir(self.local)
        self._top = self.root or (self.local if is_here else None) or current
        # A worktree that is gone had its own top, though it may have lain in an ignored folder of another.
        self._below = self.local.relative_to(self._top).as_posix() if self.local and is_here else "."

    @cached_property
    def project(self) -> str | None:
        return find_project(self.root) if self.root else None

    @cached_property
    def _ignored(self) -> Callable[[str], bool]:
        ignored = Ignored(self._top)
        return lru_cache(maxsize=1024)(lambda name: ignored(Path(name)))

    @cached_property
    def _opted_out(self) -> Ignored:
        return Ignored(self._top, with_git=False)

    def is_in(self, checkouts: list[Path]) -> bool:
        """A repository that lies inside another is a project of its own."""
        if self.root:
            return self.root in checkouts
        return self.local is not None and any(self.local.is_relative_to(checkout) for checkout in checkouts)

    def name(self, path: str, start: str = "") -> str:
        """From the top of the repository, if it lies there. A relative path begins at `start`, else at the cwd."""
        path = _slashed(path)
        if start and not _ABSOLUTE.match(path):
            path = _slashed(f"{start}/{path}")
        if self._cwd and f"{path}/".startswith(f"{self._cwd}/"):
            path = f".{path.removeprefix(self._cwd)}"
        if not _ABSOLUTE.match(path):
            return _slashed(f"{self._below}/{path}")
        return path.removeprefix(f"{self.root.as_posix()}/") if self.root else path

    def is_private(self, name: str) -> bool:
        return names_secret_file(f"/{name}") or self._ignored(name)

    def is_private_input(self, name: str) -> bool:
        """For a word of a command, which may well name a build folder, or no file at all."""
        if not self._ignored(name):
            return False
        is_file = "." in posixpath.basename(name) or os.path.isfile(self._top / name)
        is_file = is_file and not os.path.isdir(self._top / name)
        return not _GENERATED.search(name) and (is_file or self._opted_out(Path(name)))
