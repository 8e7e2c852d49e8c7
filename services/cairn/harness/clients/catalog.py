"""The clients, and where each keeps its files on a machine."""

import os
import sys
import sysconfig
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from cairn.contract.errors import CairnError
from cairn.contract.explain import choices

Data = dict[str, Any]

_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli", "copilot": "copilot-cli", "github-copilot": "copilot-cli"}


def _this_installation() -> tuple[str, ...]:
    """By its full path: editors have their own PATH, and `cairn` on PyPI is a stranger's."""
    script = Path(sysconfig.get_path("scripts")) / ("cairn.exe" if os.name == "nt" else "cairn")
    return (str(script),) if script.is_file() else (sys.executable, "-P", "-m", "cairn")


@dataclass(frozen=True)
class Machine:
    platform: str = sys.platform
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    cairn: tuple[str, ...] = field(default_factory=_this_installation)

    @property
    def is_windows(self) -> bool:
        return self.platform == "win32"

    @property
    def home(self) -> Path:
        return Path(self.env.get("USERPROFILE" if self.is_windows else "HOME") or Path.home())

    def path(self, alternatives: str, **more: Path) -> Path | None:
        named: Data = {name: value for name, value in self.env.items() if os.path.isabs(value)}
        dot = apps = xdg = named.get("XDG_CONFIG_HOME", self.home / ".config")
        if self.is_windows:
            dot = apps = named.setdefault("APPDATA", self.home / "AppData/Roaming")
        else:
            # WSL can inherit these.
            named = {name: value for name, value in named.items() if not name.endswith("APPDATA")}
        if self.platform == "darwin":
            dot, apps = self.home / ".config", self.home / "Library/Application Support"
        for template in alternatives.split("|"):
            with suppress(KeyError):
                return Path(Template(template).substitute(named, home=self.home, apps=apps, dot=dot, xdg=xdg, **more))
        return None


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    folder: str  # If it exists, the client is taken to be installed.
    user: dict[str, str]  # The files for `servers`, `hooks` and the `rule`.
    project: dict[str, str] = field(default_factory=dict)  # Likewise; `shared` settings are only read.
    also: Sequence[Data] = ()  # Other editions, as changes to this row.
    preferred: dict[str, str] = field(default_factory=dict)  # A file that is read instead, if it exists.

    key: str = "mcpServers"
    has_server_list: bool = False  # Entries are items with a `name`.
    preamble: Data = field(default_factory=dict)  # What a new file must start with.
    stdio: Data = field(default_factory=dict)
    http: Data | None = None  # None if its file cannot name a URL.
    defaults: Data = field(default_factory=dict)  # Fields that the user may change.
    has_one_command_list: bool = False
    env_key: str = "env"
    url_key: str = "url"
    headers: Sequence[str] = ("headers",)
    token: str | None = None  # How it refers to the variable...
    token_fields: dict[str, Data] = field(default_factory=dict)  # ...or the fields that name it.
    workspace: str | None = None  # How it refers to the project's folder.

    events: dict[str, str] = field(default_factory=dict)  # Its events, and the hook that answers each.
    has_flat_hooks: bool = False
    hook_timeout: int = 5
    hooks_preamble: Data = field(default_factory=dict)
    hooks_notice: str | None = None
    uses_powershell: bool = False
    has_status_line: bool = False
    front_matter: dict[str, str] = field(default_factory=dict)  # Of a rule file, by how its name ends.

    def file(self, role: str, machine: Machine, root: Path | None) -> Path | None:
        """The project's if there is a `root`, else the user's."""
        if root:
            path = root / self.project[role] if role in self.project else None
        else:
            own = machine.path(self.folder)
            path = machine.path(self.user[role], own=own) if own and role in self.user else None
        if path and (name := self.preferred.get(path.name)) and os.path.exists(path.with_name(name)):
            return path.with_name(name)
        return path

    def _is_on(self, machine: Machine) -> bool:
        return any(os.path.exists(at) for at in (machine.path(self.folder), self.file("servers", machine, None)) if at)

    def is_present(self, machine: Machine) -> bool:
        return any(edition._is_on(machine) for edition in self._all_editions())

    def _all_editions(self) -> list["Client"]:
        return [self, *(replace(self, **changes) for changes in self.also)]

    def editions(self, machine: Machine, root: Path | None) -> list["Client"]:
        """Those whose files are to be changed."""
        if root:
            return [edition for edition in self._all_editions() if edition.project][:1]
        return [edition for edition in self._all_editions() if edition._is_on(machine)] or [self]


@cache
def clients() -> dict[str, Client]:
    rows = tomllib.loads(files(__package__).joinpath("clients.toml").read_text("utf-8"))
    return {name: Client(name, **row) for name, row in rows.items()}


def named(name: str) -> Client:
    if client := clients().get(_ALIASES.get(name.lower(), name.lower())):
        return client
    raise CairnError(f"{name!r} is not a client; {choices(name, clients())}.")


def present(machine: Machine) -> list[Client]:
    return [client for client in clients().values() if client.is_present(machine)]
