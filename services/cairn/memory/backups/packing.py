"""A backup's format: a gzipped tar of a manifest, `control.db`, and a folder for each workspace."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, BinaryIO

from pydantic import BaseModel, ValidationError

from cairn.contract.caller import DEFAULT_WORKSPACE, WORKSPACE_NAME
from cairn.contract.limits import KIB, MIB
from cairn.store.archive import BadArchive
from cairn.store.paths import StorePaths

FORMAT = "cairn-backup"
FORMAT_VERSION = 1
MAGIC = b"\x1f\x8b"
UNKNOWN_FORMAT = "It was written neither by `cairn backup` nor by `cairn export`."
_MANIFEST = "manifest.json"
_MANIFEST_BYTES_MAX = 16 * MIB
_HEADER_BYTES_MAX = 64 * KIB


class Manifest(BaseModel):
    kind: str = FORMAT
    version: int = FORMAT_VERSION
    at: str
    # False for one workspace, which leaves the tokens and the other workspaces alone when it is restored.
    whole: bool
    workspaces: list[str]
    sha256: dict[str, str] = {}


def files_of(paths: StorePaths, workspace: str) -> dict[str, Path]:
    """The ledger comes last: copied in this order, it has every event and id that the others mention."""
    return {
        "canvas.json": paths.canvas(workspace),
        "access.db": paths.access(workspace),
        "activity.db": paths.activity(workspace),
        "cairn.db": paths.database(workspace),
    }


def members(paths: StorePaths, workspaces: Mapping[str, str], *, whole: bool) -> dict[str, Path]:
    """Each file by its name in the archive. `workspaces` maps names there to names in the store."""
    found = {"control.db": paths.control} if whole else {}
    for packed, stored in workspaces.items():
        found |= {f"workspaces/{packed}/{name}": path for name, path in files_of(paths, stored).items()}
    return found


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _add(tar: tarfile.TarFile, name: str, size: int, content: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = size, 0o600
    tar.addfile(member, content)


def pack(manifest: Manifest, files: Mapping[str, Path], output: BinaryIO) -> None:
    sums = {name: _sha256(path) for name, path in files.items()}
    described = manifest.model_copy(update={"sha256": sums}).model_dump_json(indent=2).encode()
    # The lowest level: higher ones take several times as long, for a file a tenth smaller.
    with gzip.GzipFile("", "wb", 1, output) as zipped, tarfile.open(fileobj=zipped, mode="w|") as tar:
        _add(tar, _MANIFEST, len(described), io.BytesIO(described))
        for name, path in files.items():
            with path.open("rb") as content:
                _add(tar, name, path.stat().st_size, content)


class _Metered(gzip.GzipFile):
    """tarfile holds an extended header whole, whatever size it claims."""

    allowed = _HEADER_BYTES_MAX

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() > self.allowed:
            raise BadArchive(f"It holds a header of more than {_HEADER_BYTES_MAX // KIB} KiB.")
        return super().read(size)


def _contents(file: io.BufferedReader, folder: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """`folder` is where they will be written."""
    with _Metered(fileobj=file, mode="rb") as zipped, tarfile.open(fileobj=zipped, mode="r|") as tar:
        for member in tar:
            if not member.isfile() or not (content := tar.extractfile(member)):
                raise BadArchive(f"It holds {member.name!r}, which is not a plain file.")
            if member.size > (free := shutil.disk_usage(folder).free):
                raise BadArchive(f"{member.name!r} has {member.size:,} bytes, and the disk has {free:,} free.")
            zipped.allowed = member.offset_data + member.size + _HEADER_BYTES_MAX
            yield member.name, content
        # gzip checks its own sum at the very end.
        while zipped.read1(MIB):
            pass


def _manifest(first: tuple[str, IO[bytes]] | None) -> Manifest:
    try:
        fields = json.loads(first[1].read(_MANIFEST_BYTES_MAX)) if first and first[0] == _MANIFEST else None
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or fields.get("kind") != FORMAT:
        raise BadArchive(UNKNOWN_FORMAT)
    if fields.get("version") != FORMAT_VERSION:
        raise BadArchive(f"It has backup format {fields.get('version')!r}, which is unknown here; upgrade Cairn.")
    try:
        manifest = Manifest.model_validate(fields)
    except ValidationError as error:
        raise BadArchive(f"Its manifest has no valid {error.errors()[0]['loc'][0]!r}.") from None
    names = manifest.workspaces
    are_named = all(WORKSPACE_NAME.fullmatch(name) for name in names) and DEFAULT_WORKSPACE in names
    if not are_named or not (manifest.whole or len(names) == 1):
        raise BadArchive("Its manifest has no valid 'workspaces'.")
    return manifest


def _unpack(file: io.BufferedReader, into: StorePaths) -> Manifest:
    contents = _contents(file, into.home)
    manifest = _manifest(next(contents, None))
    # Paths come from here, never from the archive.
    places = members(into, {name: name for name in manifest.workspaces}, whole=manifest.whole)
    missing = {*manifest.sha256, *(f"workspaces/{name}/cairn.db" for name in manifest.workspaces)}
    for name, content in contents:
        if name not in missing or name not in places:
            raise BadArchive(f"It holds {name!r}, which is no part of a backup.")
        path = places[name]
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        with path.open("wb") as output:
            shutil.copyfileobj(content, output, MIB)
        if _sha256(path) != manifest.sha256.get(name):
            raise BadArchive(f"{name} does not match its checksum.")
        missing.remove(name)
    if missing:
        raise BadArchive(f"It lacks {min(missing)}.")
    return manifest


def unpack(file: io.BufferedReader, into: StorePaths) -> Manifest:
    """Raises BadArchive unless every file is there and matches its checksum."""
    try:
        return _unpack(file, into)
    except (EOFError, gzip.BadGzipFile, zlib.error, tarfile.TarError) as error:
        raise BadArchive(f"It is damaged or was cut short ({error}).") from None
