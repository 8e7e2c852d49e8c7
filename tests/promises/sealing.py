"""What is kept of each version, and the seal that makes it final."""

import hashlib
import json
import tarfile
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("releases")
_WIDTH = 160


def readable(value, indent=""):
    """JSON with as much on a line as fits, so that a diff shows a field and not its punctuation."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(indent + line) <= _WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + readable(each, inner) for each in value) + f"\n{indent}]"
    entries = (f"{inner}{json.dumps(name)}: {readable(each, inner)}" for name, each in value.items())
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"


class Release(NamedTuple):
    folder: Path

    @property
    def version(self):
        return self.folder.name

    @property
    def surface(self):
        return self.folder / "surface.json"

    @property
    def store(self):
        return self.folder / "store.tar.xz"

    @property
    def seal(self):
        return self.folder / "SHA256SUMS"

    def sums(self):
        files = (self.store, self.surface)
        return "".join(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)

    def unpack(self, folder):
        with tarfile.open(self.store) as archive:
            archive.extractall(folder, filter="data")
        return folder


def releases(folder=FOLDER):
    return [Release(path.parent) for path in sorted(folder.glob("*/surface.json"))]


def faults(version, folder=FOLDER):
    """Every version but the present one must be sealed, and no sealed file may change."""
    found = (
        [] if Release(folder / version) in releases(folder) else [f"{version} has no snapshot: run `make snapshot`."]
    )
    for release in releases(folder):
        if not release.seal.exists() and release.version != version:
            found.append(f"{release.version} is not sealed. If it was never released, delete its folder.")
        elif release.seal.exists() and release.seal.read_text() != release.sums():
            found.append(f"{release.version} was changed after its release. Take its files back from git.")
    return found
