"""What git knows about a checkout. Each question is asked once, and only when needed."""

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from cairn.checkout.evidence.files import FILE_BYTES_MAX
from cairn.checkout.git import GitError, ask, git, is_commit_id

# How far back one file is searched for text that it once held.
VERSIONS_MAX = 500
_VERSIONS_BYTES_MAX = 64 * 1024 * 1024
_PATHS_A_CALL = 200


class History:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.exists = (root / ".git").exists()
        self._forks: dict[str, str | None] = {}
        self._versions: dict[tuple[str, ...], list[bytes | None]] = {}
        self._added: dict[str, list[str]] = {}

    def _records(self, *arguments: str) -> list[str]:
        return os.fsdecode(git(self._root, *arguments)).split("\0")[:-1]

    @cached_property
    def _state(self) -> list[str]:
        if not self.exists:
            return ["false"]
        return (ask(self._root, "rev-parse", "--is-shallow-repository", "--verify", "-q", "HEAD") or "false").split()

    @property
    def is_shallow(self) -> bool:
        return self._state[0] == "true"

    @property
    def head(self) -> str | None:
        return self._state[1] if self._state[1:] else None

    @cached_property
    def branch(self) -> str | None:
        name = ask(self._root, "symbolic-ref", "-q", "HEAD") if self.exists else None
        return name and name.removeprefix("refs/heads/")

    def fork(self, commit: str) -> str | None:
        """The newest commit that it shares with HEAD, which is itself if it is an ancestor. None if it is unknown."""
        if commit not in self._forks:
            try:
                is_usable = self.exists and is_commit_id(commit)
                self._forks[commit] = ask(self._root, "merge-base", commit, "HEAD") if is_usable else None
            except GitError as error:
                if error.status is None:
                    raise
                self._forks[commit] = None
        return self._forks[commit]

    def has(self, commit: str) -> bool:
        return (self.fork(commit) or "").startswith(commit)

    @cached_property
    def listing(self) -> dict[str, str]:
        """Each file that is not ignored, as `tracked`, `untracked`, `sparse` or `submodule`."""
        kinds = {}
        for record in self._records("ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"):
            if record[0] == "?":
                kinds[record[2:]] = "untracked"
            else:
                kind = "submodule" if record[2:8] == "160000" else "sparse" if record[0] == "S" else "tracked"
                kinds[record.partition("\t")[2]] = kind
        return kinds

    def added(self, commit: str) -> list[str]:
        """The files that are here now and not in this commit, which must exist."""
        if commit not in self._added:
            staged = self._records("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", commit, "--")
            self._added[commit] = staged + [path for path, kind in self.listing.items() if kind == "untracked"]
        return self._added[commit]

    def renames(self, paths: Collection[str], commits: Collection[str]) -> dict[str, str | None]:
        """What commits did to these paths since all of those commits: the next name, or None for a deletion."""
        forks = {self.fork(commit) or "" for commit in commits}
        oldest = None if "" in forks else min(forks)
        if oldest and len(forks) > 1:
            oldest = ask(self._root, "merge-base", "--octopus", *forks)
        command = ["log", "-z", "--format=", "--name-status", "--full-diff", "-M", "--diff-filter=ARD"]
        command += ["--first-parent", "-m", f"{oldest}..HEAD" if oldest else "HEAD", "--"]
        fates: dict[str, str | None] = {}
        waiting, asked = sorted(paths), set(paths)
        while waiting:
            batch, waiting = waiting[:_PATHS_A_CALL], waiting[_PATHS_A_CALL:]
            records, wanted = iter(self._records(*command, *batch)), set(batch)
            for status in records:
                kind, old = status.strip()[0], next(records)
                new = next(records) if kind == "R" else None
                # The newest commit comes first, and what happened before a path's arrival was to another file.
                if kind != "A" and old in wanted:
                    wanted.remove(old)
                    fates[old] = new
                    if new and new not in asked and new not in self.listing:
                        asked.add(new)
                        waiting.append(new)
                wanted.discard(new or old)
        return fates

    def contents(self, names: list[str]) -> Iterator[bytes | None]:
        """Of each object that exists, by id or as `COMMIT:PATH`. None for a folder or a huge file."""
        described = git(self._root, "cat-file", "--batch-check", given=os.fsencode("\n".join([*names, ""])))
        sizes: dict[bytes, int] = {}
        room = _VERSIONS_BYTES_MAX
        for line in described.splitlines():
            if not line.endswith((b" missing", b" ambiguous", b" submodule")):
                name, kind, size = line.split()
                if kind != b"blob" or int(size) > min(room, FILE_BYTES_MAX):
                    yield None
                elif name not in sizes:
                    sizes[name] = int(size)
                    room -= int(size)
        data = git(self._root, "cat-file", "--batch", given=b"\n".join([*sizes, b""])) if sizes else b""
        end = -1
        for length in sizes.values():
            start = data.index(b"\n", end + 1) + 1
            end = start + length
            yield data[start:end]

    def _logged(self, revisions: list[str], paths: tuple[str, ...]) -> list[str]:
        command = ["log", "-z", "--format=", "--raw", "--no-abbrev", "--no-renames", "--root", "-m", "--full-history"]
        records = self._records(*command, f"-{VERSIONS_MAX}", *revisions, "--", *paths)
        return list(dict.fromkeys(record.split()[3] for record in records[::2]))

    def versions(self, since: str | None, *paths: str) -> list[bytes | None]:
        """What these paths have held on this branch, from that commit on."""
        key = (since or "", *paths)
        if key not in self._versions:
            names = self._logged([f"{since}..HEAD" if since else "HEAD"], paths)
            self._versions[key] = list(self.contents([f"{since or 'HEAD'}:{path}" for path in paths] + names))
        return self._versions[key]

    def versions_elsewhere(self, path: str) -> list[bytes | None]:
        """What it has held in commits that this branch lacks, the latest stash among them."""
        return list(self.contents(self._logged(["--all", "^HEAD"], (path,))))

    def committed(self, path: str) -> list[bytes | None]:
        """What it holds in HEAD, if it is there."""
        key = ("HEAD", path)
        if key not in self._versions:
            self._versions[key] = list(self.contents([f"HEAD:{path if path != '.' else ''}"]))
        return self._versions[key]
