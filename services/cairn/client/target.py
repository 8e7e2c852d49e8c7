"""Which server or store a client uses."""

import json
import os
import re
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from cairn.client import teams
from cairn.client.teams import Membership
from cairn.client.teams import git_folders as git_folders
from cairn.contract.errors import CairnError
from cairn.store.paths import StorePaths

DEFAULT_PORT = 4721
HOME_NAME = ".cairn"
STORE_VARIABLES = ("CAIRN_URL", "CAIRN_DB_PATH", "CAIRN_HOME")
_UNEXPANDED = re.compile(r"\$\{[^}]*\}|^\$\w+|^%\w+%")


class Remote(NamedTuple):
    url: str
    token: str | None = None
    actor: str | None = None  # the owner of a saved token
    takes_transcripts: bool = True  # False for a team's server, until the person opts in

    @classmethod
    def of(cls, team: Membership) -> "Remote":
        return cls(team.url, team.token, team.actor if team.token else None, team.transcripts)

    def __repr__(self) -> str:
        return f"Remote({self.url!r})"

    def base(self) -> str:
        """One spelling for each server, to save a token under."""
        url = self.address()
        host = url.netloc.lower().removesuffix(":443" if url.scheme == "https" else ":80")
        return f"{url.scheme}://{host}{url.path}"

    def address(self) -> SplitResult:
        """Its path is what goes before each route."""
        try:
            url = urlsplit(self.url)
            is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or "@" in url.netloc or not self.url.isprintable() or " " in self.url:
            raise CairnError("The server's address must look like http://127.0.0.1:4721, with no user or password.")
        # People paste the address of a route as readily as that of the server.
        return url._replace(path=url.path.rstrip("/").removesuffix("/mcp").removesuffix("/api/cairn"))

    def headers(self) -> dict[str, str]:
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise CairnError("The token holds characters that no token has.")
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}


Target = Remote | StorePaths


def is_set(value: str) -> bool:
    """MCP clients pass on a variable that they could not expand as its own text."""
    return bool(value.strip()) and not _UNEXPANDED.search(value)


def variable(name: str) -> str | None:
    value = os.environ.get(name, "")
    return value if is_set(value) else None


def is_folder(model: str) -> bool:
    """As against a name on the hub."""
    return model.startswith((".", "~")) or os.path.isdir(model)


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def user_home() -> Path:
    return Path.home() / HOME_NAME


def saved_server_file() -> Path:
    return user_home() / "client.json"


def saved_server() -> str | None:
    path = saved_server_file()
    try:
        url = json.loads(path.read_bytes())["url"]
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CairnError(
            f"Cannot read the server's address from {path} ({error}). Run `cairn init --local` to forget it."
        ) from None
    return str(url)


def main_worktree(folder: Path) -> Path | None:
    """For a linked worktree."""
    own, common = git_folders(folder)
    return None if own == common else common.parent


def project_home(folder: Path) -> Path | None:
    shared = user_home().resolve()
    for place in (folder, *folder.parents):
        for root in filter(None, (place, main_worktree(place))):
            if (home := root / HOME_NAME).is_dir() and home.resolve() != shared:
                return home
    return None


def _named_store() -> StorePaths | None:
    if database := variable("CAIRN_DB_PATH"):
        return StorePaths.at(database)
    home = variable("CAIRN_HOME")
    return StorePaths.in_home(home) if home else None


def _chosen_store(folder: Path | None) -> StorePaths | None:
    if named := _named_store():
        return named
    home = project_home((folder or Path.cwd()).resolve())
    return StorePaths.in_home(home) if home else None


def local_store() -> StorePaths:
    """The store that a server started here serves."""
    return _chosen_store(None) or StorePaths.in_home(user_home())


def remote(url: str, folder: Path | None = None) -> Remote:
    """A server that the user named: with CAIRN_TOKEN, else with the token that was saved for that very server."""
    named, saved = Remote(url.strip(), variable("CAIRN_TOKEN")), teams.load()["logins"]
    joined = teams.membership(folder)
    if not (joined or saved):
        return named
    if not (team := joined if joined and joined.url == named.base() else saved.get(named.base())):
        return named
    return named._replace(takes_transcripts=team.transcripts) if named.token else Remote.of(team)


def find_target(folder: Path | None = None) -> Target:
    if url := variable("CAIRN_URL"):
        return remote(url, folder)
    if named := _named_store():
        return named
    # With its own token only: CAIRN_TOKEN may be for another server.
    if team := teams.membership(folder):
        return Remote.of(team)
    if chosen := _chosen_store(folder):
        return chosen
    return remote(url, folder) if (url := saved_server()) else StorePaths.in_home(user_home())


def follow_join(folder: Path) -> bool:
    """For a process that a client started: drop what `cairn install` put in its entry, if the repository has joined."""
    if not (team := teams.membership(folder)):
        return False
    for name in STORE_VARIABLES:
        value = variable(name)
        if value and (f"{name}={value}" in team.wired or Path(value).resolve() == project_home(folder.resolve())):
            del os.environ[name]
    return True
