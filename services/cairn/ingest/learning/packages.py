"""Find a repository's packages. A folder is named from the root: "" or "apps/web/"."""

import posixpath
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from cairn.ingest.files import File, Walk
from cairn.ingest.learning.reading import FILE_BYTES_MAX, Files, values_at
from cairn.ingest.learning.table import Ecosystem, Row, table


@dataclass
class Package:
    """One ecosystem's part of a folder."""

    folder: str
    ecosystem: Ecosystem
    manifest: str
    # The nearest package above that lists it as a member.
    workspace: "Package | None" = None
    # Source files by language, with those of the packages below.
    sources: Counter[str] = field(default_factory=Counter)
    own_sources: list[str] = field(default_factory=list)

    def has_tests(self, root: Path) -> bool:
        if "tests" in self.ecosystem:
            return any(re.fullmatch(self.ecosystem["tests"], posixpath.basename(path)) for path in self.own_sources)
        for path in self.own_sources:
            with suppress(OSError), (root / path).open("rb") as source:
                if re.search(self.ecosystem["test_mark"].encode(), source.read(FILE_BYTES_MAX)):
                    return True
        return False


def _upwards(folder: str) -> list[str]:
    """It and each folder above it, the nearest first."""
    return [*(folder[: slash.end()] for slash in reversed(list(re.finditer("/", folder)))), ""]


def _is_left_out(files: Files, folder: str) -> bool:
    """Submodules and other repositories inside this one speak for themselves."""
    if any(re.fullmatch(table()["left_out"], name) for name in folder.split("/")):
        return True
    return any(".git" in files.names(above) for above in _upwards(folder)[:-1])


def _listing(files: Files) -> dict[str, list[str]]:
    """The names of manifests and sources, by folder."""
    ecosystems = table()["ecosystems"].values()
    endings = tuple(ending for each in ecosystems for endings in each["languages"].values() for ending in endings)
    manifests = {name for each in ecosystems for name in (*each["manifests"], *each.get("loose_manifests", ()))}
    walk = Walk(files.root, lambda name: name in manifests or name.endswith(endings))
    listing: dict[str, list[str]] = {"": []}
    for found in walk:
        path = Path(found[0]).relative_to(files.root).as_posix() if found[0].startswith(str(files.root)) else "."
        if isinstance(found, File):
            folder, slash, name = path.rpartition("/")
            listing.setdefault(folder + slash, []).append(name)
        elif found.is_failure:
            files.unread[path] = found.cause
    if str(files.root) in walk.unseen:
        files.unread.setdefault(".", "Some of its files could not be listed.")
    return listing


def _fits(names: list[str], globs: list[str]) -> bool:
    if globs[:1] == ["**"]:
        return any(_fits(names[start:], globs[1:]) for start in range(len(names) + 1))
    if not names or not globs:
        return names == globs
    return fnmatchcase(names[0], globs[0]) and _fits(names[1:], globs[1:])


def _globs(files: Files, folder: str, rows: list[Row]) -> list[str]:
    for row in rows:
        if files.has(path := f"{folder}{row['file']}"):
            for _, listed in values_at(files.data(path), row["key"].split(".")):
                if isinstance(listed, list):
                    return [glob for glob in listed if isinstance(glob, str)]
    return []


def _is_member(files: Files, folder: str, of: Package) -> bool:
    globs = _globs(files, of.folder, of.ecosystem.get("members", []))
    globs += (f"!{glob}" for glob in _globs(files, of.folder, of.ecosystem.get("non_members", [])))
    names = folder.removeprefix(of.folder).split("/")[:-1]
    fitting = [glob for glob in globs if _fits(names, posixpath.normpath(glob.removeprefix("!")).split("/"))]
    return bool(fitting) and not any(glob.startswith("!") for glob in fitting)


def _package(files: Files, folder: str, names: list[str], ecosystem: Ecosystem, above: list[Package]) -> Package | None:
    marks = ecosystem.get("marks", {})
    for name in ecosystem["manifests"] + ([] if above else ecosystem.get("loose_manifests", [])):
        if name not in names or _is_left_out(files, folder):
            continue
        if folder and re.match(table()["generated"], files.text(folder + name)):
            return None
        if name.endswith((".json", ".toml")):
            files.data(folder + name)  # A damaged one is named, even if no row would read it.
        if name not in marks or re.search(marks[name], files.text(folder + name)):
            workspace = next((each for each in above if _is_member(files, folder, each)), None)
            return Package(folder, ecosystem, folder + name, workspace)
    return None


def _of_ecosystem(files: Files, listing: dict[str, list[str]], ecosystem: Ecosystem) -> list[Package]:
    languages = {ending: name for name, endings in ecosystem["languages"].items() for ending in endings}
    packages: dict[str, Package] = {}
    # Below a fixture's manifest, tests are the fixture's.
    manifests = set(ecosystem["manifests"])
    owners = {folder for folder, names in listing.items() if manifests & set(names) and _is_left_out(files, folder)}
    for folder, names in sorted(listing.items()):
        above = [packages[each] for each in _upwards(folder) if each in packages]
        if package := _package(files, folder, names, ecosystem, above):
            packages[folder] = package
            above.insert(0, package)
        sources = [name for name in names if posixpath.splitext(name)[1] in languages]
        if not sources or not above:
            continue
        if next(each for each in _upwards(folder) if each in owners or each in packages) == above[0].folder:
            above[0].own_sources += (folder + name for name in sources)
        if not _is_left_out(files, folder):
            for package in above:
                package.sources.update(languages[posixpath.splitext(name)[1]] for name in sources)
    return list(packages.values())


def find_packages(files: Files) -> dict[str, list[Package]]:
    """By folder. The root is always there, if only for its Makefile."""
    listing, found = _listing(files), dict[str, list[Package]]({"": []})
    for ecosystem in table()["ecosystems"].values():
        for package in _of_ecosystem(files, listing, ecosystem):
            found.setdefault(package.folder, []).append(package)
    return dict(sorted(found.items()))
