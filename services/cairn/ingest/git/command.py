"""Read git's output as it comes, for as long as it takes. What it prints depends on the repository alone."""

import os
import subprocess
import tempfile
from collections.abc import Generator, Iterable
from pathlib import Path

from cairn.checkout.git import NO_WINDOW, invocation
from cairn.ingest.source import SourceError

_SET = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_FLUSH": "0"}
# Each of these overrides a setting.
_LOG = ["log", "-z", "--name-only", "--root", "--no-renames", "--no-color", "--no-notes", "--no-show-signature"]
_LOG += ["--encoding=UTF-8", "--ignore-submodules=none", f"-O{os.devnull}"]


def output(root: Path, *arguments: str, given: Iterable[str] = (), end: bytes = b"\n") -> Generator[bytes, None, None]:
    """Each record as it comes. `given` are the lines of its standard input."""
    command, environment = invocation(root, *arguments)
    environment |= _SET
    # Files, unlike pipes, never fill up while the output is read.
    with tempfile.TemporaryFile() as lines, tempfile.TemporaryFile() as errors:
        lines.writelines(f"{line}\n".encode() for line in given)
        lines.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=lines, stdout=subprocess.PIPE, stderr=errors, env=environment, creationflags=NO_WINDOW
            )
        except OSError as error:
            raise SourceError(f"Cannot run git: {error.strerror}.") from None
        with process:
            assert process.stdout
            rest = b""
            try:
                while chunk := process.stdout.read(1 << 16):
                    *records, rest = (rest + chunk).split(end)
                    yield from records
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            errors.seek(0)
            cause = " ".join(errors.read(500).decode(errors="replace").split()).rstrip(".")
            raise SourceError(f"git cannot read {root}: {cause or f'it ended with {process.returncode}'}.")


def log(
    root: Path, fields: list[str], *arguments: str, given: Iterable[str] = ()
) -> Generator[tuple[list[bytes], list[bytes]], None, None]:
    """These placeholders of each commit, and the paths that it changed. A merge has none."""
    # No path is empty, so an empty record after the fields begins the next commit.
    layout = "--format=tformat:" + "".join(f"%x00{field}" for field in fields)
    values: list[bytes] | None = None
    paths: list[bytes] = []
    for record in output(root, *_LOG, layout, *arguments, given=given, end=b"\0"):
        if values is not None and len(values) < len(fields):
            values.append(record)
        elif record:
            paths.append(record if paths else record.removeprefix(b"\n"))
        else:
            if values:
                yield values, paths
            values, paths = [], []
    if values:
        yield values, paths
