"""Check a token, save it, and point a repository at its server."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.project import repository_root, root_of
from cairn.checkout.suggestion import FILE_NAME, suggestion
from cairn.client import teams
from cairn.client.client import Client
from cairn.client.target import STORE_VARIABLES, Remote, is_loopback, is_set
from cairn.client.teams import Membership
from cairn.harness.clients import catalog, entries, plan
from cairn.harness.hooks import state
from cairn.store.files import replacing

if TYPE_CHECKING:
    from cairn.contract.team.access import Identity

_CHECK_SECONDS = 10


def identity(server: Remote) -> "Identity":
    with Client(server, timeout=_CHECK_SECONDS, retry_seconds=1) as client:
        return client.whoami()


def is_exposed(url: str) -> bool:
    """Whether a token would cross a network unencrypted."""
    address = Remote(url).address()
    return address.scheme == "http" and not is_loopback(address.hostname)


def invitation(folder: Path) -> str | None:
    """What to tell somebody whose repository suggests a server that they have not joined."""
    server, team = suggestion(root_of(folder)).server, teams.membership(folder)
    if server is None or (team and team.url == server):
        return None
    return f"{FILE_NAME} suggests the server {server}. Nothing is sent there until you run `cairn join`."


def described(team: Membership) -> str:
    who = f" as {team.actor}, in the workspace {team.workspace}" if team.token else ""
    return f"{team.url}{who}; conversations {'go there too' if team.transcripts else 'are not sent'}"


def _entries(root: Path) -> Iterator[tuple[catalog.Client, catalog.Data]]:
    machine = catalog.Machine()
    for client in catalog.clients().values():
        for scope in (None, root):
            for edition in client.editions(machine, scope):
                with suppress(*plan.UNUSABLE):  # `cairn doctor` names such a file
                    if entry := entries.find(edition, plan.settings(edition.file("servers", machine, scope))):
                        yield edition, entry


def wiring(root: Path, url: str) -> tuple[tuple[str, ...], list[str]]:
    """The stores that clients' entries name, and the clients that cannot follow, since they run no local process."""
    named: set[str] = set()
    fixed = []
    for client, entry in _entries(root):
        if (address := entries.url_of(entry)) and not address.startswith(f"{url}/"):
            fixed.append(client.name)
        env = entries.env_of(client, entry) if isinstance(entry.get(client.env_key), dict) else {}
        named.update(f"{name}={env[name]}" for name in STORE_VARIABLES if is_set(str(env.get(name, ""))))
    return tuple(sorted(named)), list(dict.fromkeys(fixed))


def _save(saved: dict[str, dict[str, Membership]]) -> None:
    path = teams.teams_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        path.chmod(0o600)
    plain = {part: {key: team._asdict() for key, team in held.items()} for part, held in saved.items()}
    with replacing(path) as file:
        file.write(json.dumps(plain, indent=2).encode() + b"\n")


def _mark(folder: Path) -> Path | None:
    root = repository_root(folder)
    return teams.git_folders(root)[1] / teams.MARK if root else None


def log_in(team: Membership) -> None:
    """For wherever the user names this server, as in CAIRN_URL."""
    saved = teams.load()
    saved["logins"][team.url] = team._replace(wired=())
    _save(saved)


def join(folder: Path, team: Membership) -> None:
    saved, mark = teams.load(), _mark(folder)
    held = teams.joined_key(folder, saved["joined"])
    key = held or (os.urandom(12).hex() if mark else str(root_of(folder)))
    if (before := saved["joined"].get(key)) and before.token:
        _replace_token(saved, before, team)
    saved["joined"][key] = team
    # One repository's choice about conversations is not another's.
    allowed = team.url in saved["logins"] and saved["logins"][team.url].transcripts
    saved["logins"][team.url] = team._replace(wired=(), transcripts=allowed)
    _save(saved)
    if mark and not held:
        mark.write_text(f"{key}\n")


def _replace_token(saved: dict[str, dict[str, Membership]], old: Membership, new: Membership) -> None:
    """A person's next token serves every repository that had the last one."""
    if (old.url, old.actor, old.workspace) == (new.url, new.actor, new.workspace):
        for key, team in saved["joined"].items():
            if (team.url, team.token) == (old.url, old.token):
                saved["joined"][key] = team._replace(token=new.token)


def leave(folder: Path, url: str | None) -> Membership | None:
    """This repository's server; or, given an address, that server everywhere. A token goes with its last user."""
    saved = teams.load()
    joined, here = saved["joined"], teams.joined_key(folder, saved["joined"])
    keys = [key for key, team in joined.items() if (team.url == url if url else key == here)]
    left = [joined.pop(key) for key in keys] or list(filter(None, [saved["logins"].get(url or "")]))
    if not left:
        return None
    login = saved["logins"].get(left[0].url)
    if login and (url or (login.token == left[0].token and all(t.token != login.token for t in joined.values()))):
        del saved["logins"][login.url]
    _save(saved)
    if here in keys and (mark := _mark(folder)):
        mark.unlink(missing_ok=True)
    state.forget_briefs()
    return left[0]
