"""The servers that this user has joined, with their tokens: `~/.cairn/teams.json`, which only the user can read."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from cairn.contract.errors import CairnError

# In git's own folder, which worktrees share, and which no commit or clone carries. It holds the key of an entry.
MARK = "cairn-joined"


class Membership(NamedTuple):
    url: str
    token: str | None = None
    actor: str | None = None
    workspace: str | None = None
    transcripts: bool = False
    # `NAME=value` for each store or server that the user's clients were wired to when the repository joined.
    wired: tuple[str, ...] = ()


def teams_file() -> Path:
    return Path.home() / ".cairn" / "teams.json"


def load() -> dict[str, dict[str, Membership]]:
    """`joined` is by a repository's mark or a plain folder's path, and `logins` by a server's address."""

    def entry(fields: dict[str, Any]) -> Membership:
        # A newer version may have saved more.
        return Membership(**{name: fields[name] for name in Membership._fields if name in fields})

    try:
        saved = json.loads(teams_file().read_bytes())
        return {part: {key: entry(each) for key, each in saved[part].items()} for part in ("joined", "logins")}
    except (FileNotFoundError, NotADirectoryError):
        return {"joined": {}, "logins": {}}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        # Going on with the laptop's store would split the team's memory unseen.
        cause = error.strerror if isinstance(error, OSError) else "it is damaged"
        raise CairnError(f"Cannot read {teams_file()}: {cause}. Delete it, and run `cairn join` again.") from None


def git_folders(root: Path) -> tuple[Path, Path]:
    """A checkout's own, and the one that its worktrees share. A linked one's `.git` is a file that leads to them."""
    own = root / ".git"
    try:
        own = root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        return own, (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
    except OSError:
        return own, own


def joined_key(folder: Path, joined: dict[str, Membership]) -> str | None:
    """A repository inside one that has joined is another repository."""
    for place in (folder, *folder.parents) if joined else ():
        if str(place) in joined:
            return str(place)
        if os.path.exists(place / ".git"):
            try:
                key = (git_folders(place)[1] / MARK).read_text("ascii", "replace").strip()
            except FileNotFoundError:
                return None
            return key if key in joined and key.isalnum() else None
    return None


def membership(folder: Path | None = None) -> Membership | None:
    """Of the repository that this folder is in."""
    joined = load()["joined"]
    key = joined_key((folder or Path.cwd()).resolve(), joined) if joined else None
    return joined[key] if key else None
