"""What hooks keep between runs: small private files in `hooks`, under CAIRN_HOME or `~/.cairn`."""

import json
import os
import time
from _blake2 import blake2b  # hashlib would load OpenSSL
from contextlib import suppress
from pathlib import Path
from typing import Any

from cairn.checkout.project import repository_root
from cairn.client.target import git_folders, user_home, variable

_FAILURES = "failures.json"
_FAILURES_MAX = 20
_FAILURE_SECONDS = 86_400
_MESSAGE_CHARS_MAX = 400
_FILES_MAX = 1000
_KEPT_SECONDS = 30 * 86_400
# A brief holds stored text, which may have been purged since.
BRIEF_SECONDS = 86_400
_BRIEFS = ("brief-", "late-")
_CLAIMS_BYTES_MAX = 128 * 1024
_OFF = "cairn-off"


def folder() -> Path:
    return Path(variable("CAIRN_HOME") or user_home()).expanduser().absolute() / "hooks"


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def file_for(kind: str, *key: object) -> Path:
    """No part of the key reaches the name."""
    return folder() / f"{kind}-{digest(*key)}"


def _write(path: Path, data: bytes, how: int) -> None:
    if not path.parent.is_dir():
        for each in (path.parent.parent, path.parent):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags & ~os.O_TRUNC | how, 0o600)) as file:
        file.write(data)


def _replace(path: Path, data: bytes) -> None:
    """Whole or not at all, but not synced: all of it can be worked out again."""
    temporary = path.with_name(f"{path.name}.{os.getpid()}")
    _write(temporary, data, os.O_TRUNC)
    os.replace(temporary, path)


def load(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def save(path: Path, content: dict[str, Any]) -> None:
    _replace(path, json.dumps(content).encode())


class Claims:
    """Who was first to do a thing. Each appends its claim and reads the file back, so that none waits for a lock."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def _held(self, seconds: float) -> dict[str, str]:
        try:
            lines = self._path.read_text("ascii", "replace").splitlines()
        except FileNotFoundError:
            return {}
        held: dict[str, str] = {}
        now = time.time()
        for line in lines:
            with suppress(ValueError):
                at, owner, name = line.split(" ", 2)
                if abs(now - float(at)) < seconds:
                    held.setdefault(name, owner)
        return held

    def names(self) -> set[str]:
        return set(self._held(_KEPT_SECONDS))

    def take(self, *names: str, seconds: float = _KEPT_SECONDS) -> list[str]:
        """Those of the names that nobody has taken in the last `seconds`."""
        held, me = self._held(seconds), os.urandom(4).hex()
        if not (free := [name for name in names if name not in held]):
            return []
        _write(self._path, "".join(f"{time.time():.3f} {me} {name}\n" for name in free).encode(), os.O_APPEND)
        held = self._held(seconds)
        if self._path.stat().st_size > _CLAIMS_BYTES_MAX:
            _replace(self._path, self._path.read_bytes()[-_CLAIMS_BYTES_MAX // 2 :].partition(b"\n")[2])
        return [name for name in free if held.get(name) == me]

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)


def prune() -> None:
    """Keep the newest files, and the user's choices."""
    aged = []
    for path in folder().iterdir():
        with suppress(FileNotFoundError):
            if not path.name.startswith((_OFF, "lock")):
                aged.append((time.time() - path.stat().st_mtime, path))
    for place, (age, path) in enumerate(sorted(aged)):
        if place >= _FILES_MAX or age > (BRIEF_SECONDS if path.name.startswith(_BRIEFS) else _KEPT_SECONDS):
            path.unlink(missing_ok=True)


def forget_briefs() -> None:
    for path in folder().glob("brief-*"):
        path.unlink(missing_ok=True)


def _recorded() -> list[tuple[float, str, str]]:
    try:
        kept = [(float(at), str(event), str(said)) for at, event, said in load(folder() / _FAILURES)["failures"]]
    except (KeyError, TypeError, ValueError):
        return []
    return [each for each in kept if time.time() - each[0] < _FAILURE_SECONDS]


def failures() -> list[tuple[float, str, str]]:
    """Those of the last day, oldest first: seconds since 1970, the event, and what went wrong."""
    nearest = next(place for place in (folder(), *folder().parents) if os.path.exists(place))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        return [(time.time(), "hook", f"Hooks cannot keep their state in {folder()}: it is no folder to write in.")]
    return _recorded()


def record_failure(event: str, message: str) -> None:
    """One that repeats is kept once, with its last time."""
    new = (time.time(), event, message[:_MESSAGE_CHARS_MAX])
    kept = [each for each in _recorded() if each[1:] != new[1:]]
    save(folder() / _FAILURES, {"failures": [*kept, new][-_FAILURES_MAX:]})


def _switches(place: Path) -> list[Path]:
    """In git's own folder, which worktrees share and `git status` never shows. With no git, among the state."""
    if root := repository_root(place := place.resolve()):
        return [git_folders(root)[1] / _OFF]
    return [file_for(_OFF, str(each)) for each in (place, *place.parents)]


def is_off(root: Path) -> bool:
    return any(map(os.path.exists, _switches(root)))


def turn_off(root: Path) -> None:
    _write(_switches(root)[0], b"Cairn's hooks are silent here until `cairn on`.\n", os.O_TRUNC)


def turn_on(root: Path) -> None:
    for switch in _switches(root):
        switch.unlink(missing_ok=True)
