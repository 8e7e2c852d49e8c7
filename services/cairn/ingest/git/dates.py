"""When files were last committed, which outlasts a clone as their times on disk do not."""

import os
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from cairn.ingest.git.command import log, output

# git tries every named path on every entry.
_NAMED_MAX = 20


def committed_at(root: Path, paths: Collection[str]) -> dict[str, int]:
    """In seconds, for those of these absolute paths that are tracked and unchanged."""
    wanted = {os.fsencode(path).removeprefix(os.fsencode(root).rstrip(b"/") + b"/"): path for path in paths}
    within = ["--", *(paths if len(paths) <= _NAMED_MAX else [os.path.commonpath(list(paths))])]
    pending = wanted.keys() & output(root, "ls-files", "-z", *within, end=b"\0")
    if pending:
        status = ["status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules"]
        pending -= {line[3:] for line in output(root, *status, *within, end=b"\0")}
    dates: dict[str, int] = {}
    if pending:
        with closing(log(root, ["%at"], "HEAD", *within)) as commits:
            for (seconds,), changed in commits:
                found = pending.intersection(changed)
                dates |= {wanted[path]: int(seconds) for path in found if seconds.isdigit()}
                pending -= found
                if not pending:
                    break
    return dates
