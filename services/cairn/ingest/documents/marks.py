"""What is remembered of a file between runs, and how a renamed one is told from it."""

import hashlib
import posixpath
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cairn.ingest.files import File

_SKETCH_LINES = 8
# A line that more files share than this comes from a template.
_SHARED_MAX = 20


class Mark(NamedTuple):
    """The value of a file's cursor."""

    stamp: str = ""  # its size and times
    context: str = ""  # a digest of all that its note depends on beside its text
    digest: str = ""  # of its text; empty if it has no note
    identity: str = ""
    sketch: str = ""
    links: str = ""  # with | between them

    @classmethod
    def parse(cls, cursor: str) -> "Mark":
        return cls(*cursor.split("|", len(cls._fields) - 1))

    def __str__(self) -> str:
        return "|".join(self)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16] if text else ""


def stamp_of(file: File) -> str:
    """The time of its last change of status tells of an edit even if a tool put the other time back."""
    return f"{file.stat.st_size} {file.stat.st_mtime_ns} {file.stat.st_ctime_ns}"


def settle(files: list[File]) -> None:
    """Wait out the tick of the file system's clock, within which a second edit would leave a stamp as it is."""
    latest = max((file.stat.st_ctime_ns for file in files), default=0)
    tick = 0.02 if latest % 1_000_000_000 else 2.0
    time.sleep(min(tick, max(0, latest / 1e9 + tick - time.time())))


def sketch_of(text: str) -> str:
    """The lowest hashes of its lines, most of which a light edit keeps."""
    hashes = set(map(zlib.crc32, text.encode(errors="surrogatepass").split(b"\n"))) - {0}
    return " ".join([f"{each:x}" for each in sorted(hashes)[:_SKETCH_LINES]])


def _alike(gone: Mapping[str, Mark], new: Mapping[str, Mark]) -> Iterator[tuple[tuple[float, bool], str, str]]:
    """Pairs of a new and a gone source, each with how good it is."""
    holders = defaultdict(list)
    for source, mark in gone.items():
        for key in (f"={mark.digest}", f"@{mark.identity}", *mark.sketch.split()):
            holders[key].append(source)
    for source, mark in new.items():
        hashes = mark.sketch.split()
        shared = Counter(old for each in hashes if len(holders[each]) <= _SHARED_MAX for old in holders[each])
        scores = {old: count / max(len(hashes), len(gone[old].sketch.split())) for old, count in shared.items()}
        scores = {old: score for old, score in scores.items() if not (mark.identity and gone[old].identity)}
        if mark.identity and len(holders[f"@{mark.identity}"]) == 1:
            scores[holders[f"@{mark.identity}"][0]] = 2
        scores |= dict.fromkeys(holders[f"={mark.digest}"][:_SHARED_MAX], 3)
        for old, score in scores.items():
            has_same_name = posixpath.basename(old) == posixpath.basename(source)
            if score >= (0.5 if has_same_name else 0.6):
                yield (score, has_same_name), source, old


def renames(gone: Mapping[str, Mark], new: Mapping[str, Mark]) -> dict[str, str]:
    """The earlier source of each new file that has the text, the identity or most of the lines of a gone one."""
    found: dict[str, str] = {}
    taken = set()
    for _, source, old in sorted(_alike(gone, new), reverse=True):
        if source not in found and old not in taken:
            found[source] = old
            taken.add(old)
    return found
