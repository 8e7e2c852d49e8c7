"""Snapshots read from the disk and from git, and which of their files hold rules."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from io import BytesIO
from pathlib import Path

from cairn.checkout.decoding import decode
from cairn.checkout.git import GitError, git
from cairn.checkout.project import repository_root
from cairn.checkout.rules.manifests import is_part
from cairn.checkout.rules.snapshot import Snapshot, parents
from cairn.contract.errors import CairnError, invalid

FILE_BYTES_MAX = 1024 * 1024

_RULE_FILE = re.compile(r"(?:^|/)(?:CLAUDE\.md|AGENTS\.md|\.cursorrules|\.cursor/rules/.+\.mdc)$")
_FOREIGN = {"node_modules", "vendor", "third_party", "site-packages", "testdata", "fixtures", "__fixtures__"}
_NOT_WALKED = {".git", "node_modules", ".venv", "venv", "__pycache__"}


def rule_files(files: Iterable[str]) -> list[str]:
    found = (path for path in files if _RULE_FILE.search(path) and _FOREIGN.isdisjoint(path.split("/")))
    return sorted(found, key=lambda path: (path.count("/"), path))


def _text(path: str, data: bytes) -> str:
    if len(data) > FILE_BYTES_MAX:
        raise invalid(path, f"is larger than {FILE_BYTES_MAX:,} bytes, the most that is read")
    return decode(path, data).text


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        if not self.root.is_dir():
            raise CairnError(f"{root} is not a folder.")
        self.has_git = repository_root(self.root) is not None
        self.tree = Snapshot(self._listed() if self.has_git else self._walked(), self._readable)

    def git(self, *arguments: str, given: str = "") -> list[str]:
        """The fields of output that NUL separates."""
        return list(filter(None, os.fsdecode(git(self.root, *arguments, given=os.fsencode(given))).split("\0")))

    def _listed(self) -> set[str]:
        tagged = self.git("ls-files", "-z", "-t", "--cached", "--others", "--deleted", "--exclude-standard")
        deleted = {entry[2:] for entry in tagged if entry[0] == "R"}
        return {entry[2:].rstrip("/") for entry in tagged} - deleted

    def _walked(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self.root):
            closed = {name for name in folders if name in _NOT_WALKED or Path(folder, name).is_symlink()}
            folders[:] = set(folders) - closed
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in (*files, *closed))

    def real(self, path: str) -> str | None:
        """Where its symlinks lead. None if that is out of the tree."""
        real = Path(os.path.realpath(self.root / path))
        return real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else None

    def text(self, path: str) -> str:
        if (real := self.real(path)) is None:
            raise invalid(path, "is a symlink out of the tree, and was not followed")
        try:
            if not (self.root / real).is_file():
                raise invalid(path, "does not lead to a file")
            with (self.root / real).open("rb") as file:
                return _text(path, file.read(FILE_BYTES_MAX + 1))
        except OSError as error:
            raise invalid(path, f"cannot be read: {error.strerror}") from None

    def _readable(self, path: str) -> str | None:
        try:
            return self.text(path)
        except CairnError:
            return None

    def texts(self, wanted: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Files by commit and path, without those that are missing. One that is not text is empty."""
        keys = [key for key in set(wanted) if "\n" not in key[1] and not key[1].startswith(("../", "/"))]
        given = os.fsencode("".join(f"{commit}:./{path}\n" for commit, path in keys))
        answer, texts = BytesIO(git(self.root, "cat-file", "--batch", given=given) if keys else b""), {}
        for key in keys:
            if found := re.fullmatch(rb"\w+ (\w+) (\d+)\n", answer.readline()):
                data = answer.read(int(found[2]) + 1)[:-1]
                texts[key] = ""
                with suppress(CairnError):
                    texts[key] = _text(key[1], data if found[1] == b"blob" else b"")
        return texts

    def at(self, commit: str, rules: Iterable[str]) -> Snapshot:
        files = self.git("ls-tree", "-r", "-z", "--name-only", commit)
        wanted = {*rules, *rule_files(files), *filter(is_part, files)}
        texts = self.texts((commit, path) for path in wanted)
        for path in sorted(wanted.intersection(files)):
            if (commit, path) not in texts and (self.root / path).is_file():
                raise CairnError(f"This partial clone lacks {path} at {commit[:7]}. Fetch it without `--filter`.")
        return Snapshot(
            files, lambda path: (texts if path in wanted else self.texts([(commit, path)])).get((commit, path))
        )

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that an ignore file matches, as a file or as a folder."""
        # Git refuses to look below a symlink or into a submodule.
        paths = [
            path for path in paths if path and self.real(path) == path and self.tree.files.isdisjoint(parents(path))
        ]
        if not self.has_git or not paths:
            return {path for path in paths if self._matches_ignore_file(path)}
        asked = "".join(f"./{path}\0./{path}/\0" for path in paths)
        try:
            # It refuses to be told that paths are literal; after `./` they are anyway.
            found = self.git("--no-literal-pathspecs", "check-ignore", "-z", "--no-index", "--stdin", given=asked)
        except GitError as error:
            if error.status != 1:
                raise
            return set()
        return {path[2:].rstrip("/") for path in found}

    def _matches_ignore_file(self, path: str) -> bool:
        """More generous than git, which errs towards silence."""
        lines = "\n".join(self._readable(f"{folder or '.'}/.gitignore") or "" for folder in parents(path)).split("\n")
        patterns = [line.strip().removeprefix("**/").strip("/") for line in lines]
        return any(fnmatchcase(f"/{path}/", f"*/{pattern}/*") for pattern in patterns if pattern)
