"""Which server or store a client uses."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from cairn.contract.errors import CairnError
from cairn.store.paths import StorePaths

DEFAULT_PORT = 4721
HOME_NAME = ".cairn"
_UNEXPANDED = re.compile(r"\$\{[^}]*\}|^\$\w+|^%\w+%")


class Remote(NamedTuple):
    url: str
    token: str | None = None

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


def git_folders(root: Path) -> tuple[Path, Path]:
    """A checkout's own, and the one that its worktrees share. A linked one's `.git` is a file that leads to them."""
    own = root / ".git"
    try:
        own = root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        return own, (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
    except OSError:
        return own, own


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


def find_target(folder: Path | None = None) -> Target:
    url = variable("CAIRN_URL")
    if url is None:
        if chosen := _chosen_store(folder):
            return chosen
        url = saved_server()
    return Remote(url.strip(), variable("CAIRN_TOKEN")) if url else StorePaths.in_home(user_home())
