"""The files of the working tree or of a commit, and where a name leads among them."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from cairn.checkout.rules.manifests import Manifest, Task, kind_of, read_manifest
from cairn.checkout.rules.names import Name

# An import names a module, not its file.
_IMPLIED = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".py", ".md")


class Found(NamedTuple):
    # None if it may well be there, but nothing in particular can be cited.
    target: str | Task | None
    exact: bool = False  # where the rule says, not only somewhere in the tree


def parents(path: str) -> list[str]:
    """Nearest first, down to the root, which is the empty string."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts) - 1, -1, -1)]


def places(file: str, folder: str, path: str = "") -> list[str]:
    """Where `path` may be, after `cd folder`, for a rule in `file`."""
    # A code block often has several `cd`s, each meant from the top.
    parts = folder.rstrip("/").split("/")
    folders = ["/".join(parts[start:]) for start in range(len(parts))]
    joined = (posixpath.normpath(posixpath.join(home, each, path)) for each in folders for home in parents(file))
    return list(dict.fromkeys("" if each == "." else each for each in joined if not each.startswith(("../", "/"))))


def ending(path: str) -> str:
    return posixpath.normpath(f"/{path}")


class Paths:
    def __init__(self, files: Iterable[str]) -> None:
        self.files = set(files)
        self.folders = {
            folder for each in {path.rpartition("/")[0] for path in self.files} for folder in parents(f"{each}/")
        }
        self._by_name = defaultdict(list)
        for path in self.files | self.folders:
            self._by_name[path.rpartition("/")[2]].append(path)

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def ending_in(self, path: str) -> list[str]:
        end = ending(path)
        return sorted(each for each in self._by_name.get(end.rpartition("/")[2], ()) if f"/{each}".endswith(end))


class Snapshot(Paths):
    def __init__(self, files: Iterable[str], read: Callable[[str], str | None]) -> None:
        super().__init__(files)
        self.read = read
        self._manifests = sorted(path for path in self.files if kind_of(path))
        self._parsed: dict[str, Manifest] = {}

    def manifest(self, path: str) -> Manifest:
        if path not in self._parsed:
            self._parsed[path] = read_manifest(path, self.read)
        return self._parsed[path]

    def find(self, file: str, name: Name) -> Found | None:
        """None if it is not here."""
        return self._path(file, name) if name.kind == "path" else self._task(file, name)

    def is_lost(self, file: str, name: Name) -> bool:
        """Whether a `cd` led to a folder that we cannot see."""
        return bool(name.folder) and not any(place in self.folders for place in places(file, name.folder))

    def _path(self, file: str, name: Name) -> Found | None:
        near = [*places(file, name.folder, name.name), *places(file, "", name.name)]
        if path := next((place for place in near if place and place in self), None):
            return Found(path, exact=True)
        if others := self.ending_in(name.name):
            return Found(others[0] if len(others) == 1 else None)
        stem = name.name.removesuffix(".js").removeprefix("@/")
        # Git lists a submodule or a symlinked folder as a file, and nothing below it.
        hidden = any(parent in self.files for place in near for parent in parents(place))
        implied = any(self.ending_in(stem + suffix) for suffix in ("", *_IMPLIED))
        return Found(None) if hidden or implied or self.is_lost(file, name) else None

    def manifests_for(self, file: str, name: Name) -> tuple[list[str], list[str]]:
        """The manifests that the command would read, nearest first, and those that the writer may have meant."""
        every = [path for path in self._manifests if kind_of(path) == name.kind]
        if name.package:
            wanted = name.package.strip(".^{}/")
            return [path for path in every if self._is_package(path, wanted)], []
        folders = places(file, name.folder)
        homes = {posixpath.dirname(path) for path in every}
        if name.folder and name.kind != "make":
            # These look upwards for the first manifest; yarn also runs scripts of the root.
            most = None if name.written.startswith("yarn") else 1
            above = ([up for up in parents(f"{place}/") if up in homes] for place in folders if place in self.folders)
            folders = [up for ups in above for up in ups[:most]]
        near = [path for folder in folders for path in every if posixpath.dirname(path) == folder]
        return near, every if name.adrift or not name.folder else []

    def _is_package(self, path: str, wanted: str) -> bool:
        package, folder = self.manifest(path).package, posixpath.dirname(path)
        names = (package, package.rpartition("/")[2], folder, posixpath.basename(folder))
        return any(fnmatchcase(each, wanted) for each in names)

    def _task(self, file: str, name: Name) -> Found | None:
        near, others = self.manifests_for(file, name)
        for path in near:
            if task := self.manifest(path).tasks.get(name.name):
                return Found(task, exact=True)
        if any(self.manifest(path).may_have(name.name) for path in near):
            return Found(None, exact=True)
        if name.runs_binaries and any(name.name in self.manifest(path).dependencies for path in near + others):
            return Found(None, exact=True)
        if name.kind == "make" and any(place in self.files for place in places(file, name.folder, name.name)):
            return Found(None)
        tasks = [task for path in others if (task := self.manifest(path).tasks.get(name.name))]
        if tasks or self.is_lost(file, name):
            return Found(tasks[0] if len(tasks) == 1 else None)
        return None
