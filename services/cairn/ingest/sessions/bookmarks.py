"""How far a log has been read, as a cursor's value."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cairn.contract.limits import FACT_TEXT_BYTES_MAX, KIB
from cairn.contract.secrets import find_secret
from cairn.ingest.sessions.conversation import Progress
from cairn.ingest.sessions.digest import Digest
from cairn.ingest.sessions.turns import MISSHAPEN, Heading

_SAMPLE_BYTES = 4 * KIB


@dataclass
class Bookmark:
    heading: Heading
    project: str | None
    since: int
    rank: int = 0  # how many logs of the same origin were met before this one
    stamp: str = ""  # the file's size and time, once it has been read to its end
    offset: int = 0
    number: int = 1
    sample: int = 0
    waiting: dict[str, list[int]] = field(default_factory=dict)
    progress: Progress = field(default_factory=Progress)


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def sample_of(path: Path, offset: int) -> int:
    """A checksum of both ends of what was read. It stays the same while the file only grows."""
    size = min(offset, _SAMPLE_BYTES)
    with path.open("rb") as file:
        start = file.read(size)
        file.seek(offset - size)
        return zlib.crc32(start + file.read(size))


def _dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()


def _without_lookalikes(text: str) -> str:
    """Redacted text can look like a credential again once its line breaks and quotes are escaped."""
    text = "\n".join("…" if find_secret(_dumped(line)) else line for line in text.split("\n"))
    return text.replace("\n", " \n") if find_secret(_dumped(text)) else text


def packed(bookmark: Bookmark) -> str:
    """Small enough for a cursor, and with nothing that redaction would change."""
    bookmark.progress.digest.settle()
    fields = asdict(bookmark)
    digest = fields["progress"]["digest"]
    texts = ("title", "request", "answer")
    if find_secret(_dumped(fields)):
        digest |= {name: _without_lookalikes(digest[name]) for name in texts}
    while len((value := _dumped(fields)).encode()) > FACT_TEXT_BYTES_MAX - KIB or find_secret(value):
        shed = [name for name in (*texts, "files", "commits") if digest[name]]
        name = max(
            shed, key=lambda name: (bool(find_secret(_dumped(digest[name]))), len(_dumped(digest[name]))), default=""
        )
        if name:
            digest[name] = digest[name][: len(digest[name]) * 3 // 4]
        elif fields["waiting"]:
            fields["waiting"].popitem()
        else:
            break
    return value


def unpacked(value: str | None) -> Bookmark | None:
    """None also for a value that cannot be understood, which only costs reading the log again."""
    try:
        fields = json.loads(value or "")
        progress = Progress(**fields["progress"] | {"digest": Digest(**fields["progress"]["digest"])})
        return Bookmark(**fields | {"heading": Heading(*fields["heading"]), "progress": progress})
    except MISSHAPEN:
        return None
