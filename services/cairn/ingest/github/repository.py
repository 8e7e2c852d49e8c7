"""Which repository is read, where its API is, and with which token."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from cairn.checkout.git import NO_WINDOW, git
from cairn.checkout.project import find_project, remote_name, repository_root
from cairn.client.target import is_loopback
from cairn.ingest.source import Options, SourceError

NAME = r"[A-Za-z0-9][\w-]{0,38}/(?!\.\.?(?:/|$))[\w.-]{1,100}"
_GH_SECONDS_MAX = 10


class Repository(NamedTuple):
    api: str
    host: str
    name: str  # owner/name, in lower case: GitHub ignores case, and a note's source must not depend on it
    project: str

    @property
    def address(self) -> str:
        """How the sources of its notes begin."""
        return f"{self.host}/{self.name}"

    @property
    def rest(self) -> str:
        return f"{self.api}/repos/{self.name}"

    @property
    def graphql(self) -> str:
        return f"{self.api.removesuffix('/v3')}/graphql"


def _api_and_host() -> tuple[str, str]:
    api = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or "https://api.github.com"
    try:
        parts = urlsplit(api)
        host = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        host = None
    if not host:
        raise SourceError("GITHUB_API_URL is not an address such as https://github.example.com/api/v3.")
    if is_loopback(host):
        return api, "github.com"
    # Enterprise Server has its API under a path; github.com and ghe.com have it on a subdomain.
    return api, host if parts.path else host.removeprefix("api.")


def _given(repo: str, host: str) -> str:
    if re.fullmatch(NAME, repo, re.ASCII):
        return repo.removesuffix(".git")
    match = re.fullmatch(
        rf"(?:www\.)?([^/]+\.[^/]+|{re.escape(host)})/({NAME})(?:/.*)?", remote_name(repo) or repo, re.ASCII
    )
    if not match:
        raise SourceError("--repo must be owner/name, such as pallets/flask, or the repository's URL.")
    if match[1].lower() != host:
        raise SourceError(f"--repo is on {match[1]}, not {host}. For GitHub Enterprise, set GITHUB_API_URL to its API.")
    return match[2]


def _of_checkout(folder: Path, project: str | None, host: str) -> str:
    pattern = re.compile(rf"{re.escape(host)}/({NAME})", re.ASCII)
    if match := pattern.fullmatch(project or ""):
        return match[1]
    for word in git(folder, "remote", "-v").decode(errors="replace").split() if repository_root(folder) else ():
        if match := pattern.fullmatch(remote_name(word) or ""):
            return match[1]
    raise SourceError(f"{folder} has no remote on {host}. Name the repository with --repo owner/name.")


def find_repository(options: Options) -> Repository:
    api, host = _api_and_host()
    own = find_project(options.folder)
    name = _of_checkout(options.folder, own, host) if options.repo is None else _given(options.repo.strip(), host)
    project = f"{host}/{name}"
    return Repository(api, host, name.lower(), own if own and own.lower() == project.lower() else project)


def _token_of_gh(host: str) -> str:
    """Nothing if that tool is missing or not logged in."""
    command = ["gh", "auth", "token", "--hostname", host]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GH_SECONDS_MAX, creationflags=NO_WINDOW
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def find_token(host: str) -> str | None:
    given = (os.environ.get(name, "").strip() for name in ("GITHUB_TOKEN", "GH_TOKEN"))
    token = next(filter(None, given), None) or _token_of_gh(host)
    # The HTTP library would quote a bad header in its error.
    if not re.fullmatch("[!-~]*", token):
        raise SourceError("The GitHub token holds a space or a character that no token has. Check GITHUB_TOKEN.")
    return token or None
