"""Name the project that a folder belongs to, so that clones, worktrees and subfolders agree."""

import os
import re
from pathlib import Path

from cairn.checkout.git import GitError, git
from cairn.checkout.suggestion import suggestion
from cairn.client.target import HOME_NAME, project_home
from cairn.contract.errors import CairnError

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*://(?:[^/]*@)?(?P<host>[^/]+?)(?::\d*)?/(?P<path>[^?#]+)", re.IGNORECASE)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:\\]{2,}):(?!//)(?P<path>.+)")
# Hosts that serve SSH under another name than HTTPS.
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}


def repository_root(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


def root_of(folder: Path) -> Path:
    """What paths of evidence start from. With no git, the folder that has the project's store, else this one."""
    return repository_root(folder) or (project_home(folder) or folder / HOME_NAME).parent


def origins_of(root: Path, project: str | None) -> list[str | None]:
    """What evidence from this checkout is filed under. The first is for new evidence."""
    import hashlib

    folder = f"folder:{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}"
    return [project, folder] if project else [folder, None]


def remote_name(url: str) -> str | None:
    """`host/path`, with no scheme, credentials or port. None for a remote that is only a folder."""
    match = _URL.match(url) or _SCP.match(url)
    if not match:
        return None
    host = match["host"].lower()
    return f"{_SSH_HOSTS.get(host, host)}/{match['path'].strip('/').removesuffix('.git')}"


def _git(root: Path, *arguments: str) -> list[str]:
    try:
        return git(root, *arguments).decode(errors="replace").splitlines()
    except GitError as error:
        # Carrying on with no project would share this repository's facts with every other.
        raise CairnError(f"Cannot tell which project {root} is ({error}). Set CAIRN_PROJECT to name it.") from None


def find_project(folder: Path) -> str | None:
    """The name that its `.cairn.toml` gives it, else git's."""
    return suggestion(root_of(folder.resolve())).project or git_project(folder)


def git_project(folder: Path) -> str | None:
    """The git remote, else the root commit. None outside a repository, and in one that has neither yet."""
    root = repository_root(folder.resolve())
    if root is None:
        return None
    remotes = [line.split("\t", 1) for line in _git(root, "remote", "-v") if "(fetch)" in line]
    for _, url in sorted(remotes, key=lambda remote: remote[0] != "origin"):
        if name := remote_name(url.partition(" (fetch)")[0]):
            return name
    commits = _git(root, "rev-list", "--max-parents=0", "--first-parent", "--ignore-missing", "HEAD", "--")
    return commits[-1] if commits else None
