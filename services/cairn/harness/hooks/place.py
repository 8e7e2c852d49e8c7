"""Where a hook runs: its checkout, its project and its server, and the work that it leaves to the background."""

import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from cairn.checkout.git import NO_WINDOW
from cairn.checkout.project import find_project, origins_of, root_of
from cairn.checkout.suggestion import FILE_NAME
from cairn.client.quick import Asleep, exchange
from cairn.client.target import Remote, Target, find_target, follow_join, git_folders, project_home, remote, variable
from cairn.contract.errors import CairnError, accepted
from cairn.contract.scope import with_context
from cairn.harness.hooks import state

# Git also reads files that the stamp does not cover, such as those that a configuration includes.
_PROJECT_SECONDS = 3600
_START_SECONDS = 5
_POLL_SECONDS = 0.02
# A client gives a hook none of the variables in Cairn's entry, so the command repeats them.
STORE_OPTIONS = {"--home": "CAIRN_HOME", "--db": "CAIRN_DB_PATH"}
REACH_OPTIONS = ("--url=", *(f"{option}=" for option in STORE_OPTIONS))


def _stamp(root: Path) -> str:
    """Of the files that decide which project a checkout is."""
    own, common = git_folders(root)
    seen = []
    for path in (own / "HEAD", common / "config", common / "shallow", Path.home() / ".gitconfig", root / FILE_NAME):
        with suppress(OSError):
            found = path.stat()
            seen.append((found.st_ino, found.st_mtime_ns, found.st_size))
    return state.digest(seen, variable("CAIRN_PROJECT"), time.time() // _PROJECT_SECONDS)


class Place:
    def __init__(self, folder: Path, url: str | None, deadline: float, *, wakes: bool = True) -> None:
        """`deadline` is by `time.monotonic`. With `wakes`, a local store's server is started. No store is made."""
        self.folder = folder.resolve()
        self.root = root_of(self.folder)
        self._url, self._deadline, self._wakes = url, deadline, wakes

    @classmethod
    def told(cls, folder: Path, given: Mapping[str, str], deadline: float, *, wakes: bool = True) -> "Place":
        """By a command's options. A joined server or a project's own store comes first, as for a client's entry."""
        if follow_join(folder):
            return cls(folder, None, deadline, wakes=wakes)
        named = {name: given[option] for option, name in STORE_OPTIONS.items() if option in given}
        if named and not project_home(folder.resolve()):
            os.environ.update(named)
        return cls(folder, given.get("--url"), deadline, wakes=wakes)

    @property
    def has_store(self) -> bool:
        return isinstance(self.target, Remote) or self.target.main.exists()

    @property
    def takes_transcripts(self) -> bool:
        return not isinstance(self.target, Remote) or self.target.takes_transcripts

    @cached_property
    def target(self) -> Target:
        return remote(self._url, self.folder) if self._url else find_target(self.folder)

    @cached_property
    def _known(self) -> dict[str, Any]:
        """Running git would take longer than all the rest of a hook."""
        path, stamp = state.file_for("project", str(self.root)), _stamp(self.root)
        if (known := state.load(path)).get("stamp") != stamp:
            project = variable("CAIRN_PROJECT") or find_project(self.folder)
            known = {"stamp": stamp, "project": project, "origins": origins_of(self.root, project)}
            # A repository's first commit names it, and changes none of the stamped files.
            if project or not (self.root / ".git").exists():
                with suppress(OSError):  # `failures` tells of a folder that cannot be written
                    state.save(path, known)
        return known

    @property
    def project(self) -> str | None:
        project: str | None = self._known["project"]
        return project

    def file_for(self, kind: str, *key: object) -> Path:
        """For what is kept of this server's answers in this checkout."""
        server = self.target[:2] if isinstance(self.target, Remote) else self.target
        return state.file_for(kind, server, str(self.root), self.project, *key)

    def _exchange(self, request: Mapping[str, Any]) -> dict[str, Any]:
        is_started = False
        while True:
            try:
                return exchange(self.target, request, self._deadline)
            except Asleep:
                if not (self._wakes and self.has_store) or time.monotonic() + 2 * _POLL_SECONDS > self._deadline:
                    raise
            if not is_started:
                self.in_background("start", every=_START_SECONDS)
                is_started = True
            time.sleep(_POLL_SECONDS)

    def unchecked(self, request: Mapping[str, Any]) -> dict[str, Any]:
        context = {"unasked": True} | ({"project": self.project} if self.project else {})
        return accepted(self._exchange(with_context(request, context)))

    def checked(self, request: Mapping[str, Any], response: dict[str, Any]) -> dict[str, Any]:
        """The response, once its evidence has been looked for in the working tree."""
        if not response.get("toCheck"):
            return response
        from cairn.checkout.verifying import verified

        return verified(self.unchecked, request, response, self.root, self._known["origins"])[0]

    def ask(self, request: Mapping[str, Any]) -> dict[str, Any]:
        return self.checked(request, self.unchecked(request))

    def in_background(self, *job: str, every: float = 0) -> None:
        """Start a job of cli/background.py, unless it was started here in the last `every` seconds."""
        if every and not state.Claims(self.file_for("jobs")).take(job[0], seconds=every):
            return
        import subprocess

        # The job runs in another folder, where a relative path would name another store.
        whole = {name: path for name in ("CAIRN_HOME", "CAIRN_DB_PATH") if (path := variable(name))}
        settings = {name: os.path.abspath(os.path.expanduser(path)) for name, path in whole.items()}
        try:
            # It holds none of the hook's streams, or the client would wait for it.
            subprocess.Popen(
                [sys.executable, "-P", "-m", "cairn.cli.background", *job],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=self.folder,
                env={**os.environ, **settings, **({"CAIRN_URL": self._url} if self._url else {})},
                start_new_session=True,
                creationflags=NO_WINDOW,
            )
        except OSError as error:
            raise CairnError(f"Cannot start the background job {job[0]}: {error.strerror}.") from None
