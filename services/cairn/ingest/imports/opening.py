"""Open what `cairn import` was given, and tell its format from its first bytes."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from cairn.contract.errors import CairnError
from cairn.store import archive, database
from cairn.store.paths import DATABASE_NAME

_HEAD_BYTES = 4096


class _Rewound(io.RawIOBase):
    """A pipe cannot seek, and a peek at one may see a single byte."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Opened(NamedTuple):
    name: str
    path: Path | None  # None for a pipe
    head: bytes
    stream: io.BufferedReader

    @property
    def is_export(self) -> bool:
        return archive.begins(self.head)

    @property
    def is_database(self) -> bool:
        return self.head.startswith(database.MAGIC)


def unknown_format(name: str) -> CairnError:
    return CairnError(f"Nothing was imported from {name}. {archive.UNKNOWN_FORMAT}")


@contextmanager
def opened(file: str) -> Iterator[Opened]:
    path = None if file == "-" else Path(file)
    if path and path.is_dir() and not (path := path / DATABASE_NAME).exists():
        raise CairnError(f"{file} is a folder with no {DATABASE_NAME}; name the file to import.")
    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as source:
        head = source.read(_HEAD_BYTES)
        stream: io.BufferedReader = io.BufferedReader(_Rewound(head, source))
        yield Opened(str(path or "standard input"), path if path and path.is_file() else None, head, stream)
