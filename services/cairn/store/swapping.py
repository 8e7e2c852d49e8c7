"""Put prepared files in the place of a store's own, so that a crash leaves all of the old or all of the new.

Writing the plan decides it. From then on, whoever next holds the writer lock carries it out.
"""

import json
import os
import shutil
from pathlib import Path

from cairn.contract.errors import StoreError
from cairn.store.files import replacing, sync
from cairn.store.paths import StorePaths


def staging(paths: StorePaths) -> StorePaths:
    """Where the new store is prepared: on the same file system, so that each move is atomic."""
    return StorePaths(paths.home / f"{paths.main.name}.incoming" / paths.main.name)


def staging_lock(paths: StorePaths) -> Path:
    return paths.home / f"{paths.main.name}.backup"


def _plan(paths: StorePaths) -> Path:
    return paths.home / f"{paths.main.name}.swap"


def is_decided(paths: StorePaths) -> bool:
    return _plan(paths).exists()


def _with_companions(path: Path) -> list[Path]:
    # The database first, so that no reader opens it without its write-ahead log.
    names = (path.name, f"{path.name}-wal", f"{path.name}-shm", f".{path.name}-litestream")
    return [path.with_name(name) for name in names]


def _write(paths: StorePaths, aside: str, outgoing: list[str]) -> None:
    with replacing(_plan(paths)) as file:
        file.write(json.dumps({"aside": aside, "outgoing": outgoing}).encode())


def decide(paths: StorePaths, outgoing: list[Path], label: str) -> None:
    """Needs the writer lock. `outgoing` are files and folders in the store's own folder."""
    incoming = staging(paths).home
    for path in (*incoming.rglob("*"), incoming):
        sync(path)
    names = [each.name for path in outgoing for each in _with_companions(path)]
    _write(paths, f"{paths.main.name}.replaced-{label}", names)


def _move(source: Path, folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    if (folder / source.name).exists():
        raise StoreError(f"Cannot finish the restore: {folder / source.name} is in the way. Move it elsewhere.")
    os.rename(source, folder / source.name)


def finish(paths: StorePaths) -> Path | None:
    """Needs the writer lock. Carries out the plan, if there is one, and returns the folder for the old files."""
    if not is_decided(paths):
        return None
    plan, incoming = json.loads(_plan(paths).read_bytes()), staging(paths)
    aside: Path = paths.home / plan["aside"]
    for name in plan["outgoing"]:
        if (paths.home / name).exists():
            _move(paths.home / name, aside)
    if aside.exists():
        sync(aside)
    _write(paths, aside.name, [])
    if incoming.home.exists():
        # The main database last: once it is there, so is the rest.
        for path in sorted(incoming.home.iterdir(), key=lambda path: path == incoming.main):
            _move(path, paths.home)
        sync(paths.home)
        shutil.rmtree(incoming.home)
    _plan(paths).unlink()
    sync(paths.home)
    return aside
