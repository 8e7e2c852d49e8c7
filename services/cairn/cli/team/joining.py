"""`cairn join`, `login` and `leave`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cairn.checkout.project import find_project, repository_root, root_of
from cairn.checkout.suggestion import FILE_NAME, suggestion
from cairn.cli.output import say, warn
from cairn.client import teams
from cairn.client.target import STORE_VARIABLES, Remote, find_target, local_store, saved_server, variable
from cairn.client.teams import Membership
from cairn.contract.errors import CairnError, Rejected

Url = Annotated[str | None, typer.Argument(help=f"The server. By default the one joined, or the one in {FILE_NAME}.")]
Transcripts = Annotated[bool | None, typer.Option(help="Let your conversations be ingested into the team's memory.")]

_TOKEN_CHARS_MAX = 4096


def _address(given: str | None, here: Membership | None) -> tuple[str, bool]:
    """With whether the person chose it, as against a file that anybody may have committed."""
    if given or (given := variable("CAIRN_URL")):
        return Remote(given.strip()).base(), True
    if here:
        return here.url, here.token is not None
    if suggested := suggestion(root_of(Path.cwd())).server:
        say(f"{FILE_NAME} suggests the server {suggested}.")
        return suggested, False
    if saved := saved_server():
        return Remote(saved).base(), True
    raise CairnError("Name the server, as in: cairn join https://cairn.example.com")


def _prompt(url: str) -> str:
    return str(typer.prompt(f"Your token for {url}", hide_input=True, err=True)).strip()


def _checked(url: str, is_chosen: bool, held: str | None, *, is_renewal: bool) -> Membership:
    from cairn.harness import joining, servers

    if joining.is_exposed(url):
        warn(f"{url} is plain http: anybody on the way can read your token and your memory. Prefer https.")
    servers.server_version(url)
    is_terminal = sys.stdin is not None and sys.stdin.isatty()
    given = variable("CAIRN_TOKEN") if is_chosen else None
    if not given and sys.stdin is not None and not is_terminal:
        given = sys.stdin.readline(_TOKEN_CHARS_MAX).strip()
    token = given or (None if is_renewal and is_terminal else held)
    while True:
        try:
            found = joining.identity(Remote(url, token))
            return Membership(url, token, found["actor"], found["workspace"])
        except Rejected as rejection:
            if rejection.code != "unauthorized" or given:
                raise
            if not is_terminal:
                unsent = variable("CAIRN_TOKEN") and f"CAIRN_TOKEN is sent only if you name it: cairn join {url}"
                wanted = "no longer takes the saved token" if token else "needs a token"
                advice = unsent or "Give yours on standard input or in CAIRN_TOKEN; an administrator can make one."
                raise Rejected("unauthorized", f"{url} {wanted}. {advice}") from None
        token = given = _prompt(url)


def _tell_what_follows(team: Membership, fixed: list[str]) -> None:
    say("Hooks and commands use it from now on, and each client from its next start.")
    for name in fixed:
        warn(f"{name} connects over HTTP to another server. To have it follow: cairn install {name}")
    found = find_target()
    if not isinstance(found, Remote) or found.base() != team.url:
        warn(f"{next(filter(variable, STORE_VARIABLES))} is set, and comes first. Unset it to use the team's server.")
    if not (variable("CAIRN_PROJECT") or find_project(Path.cwd())):
        warn(f"This folder is no project, so what is stored here is shared. Name one in {FILE_NAME}.")
    if local_store().main.exists():
        say("What this machine knows of the project stays here. To see what it would add: cairn push --dry-run")


def _enter(url: str | None, transcripts: bool | None, *, is_login: bool) -> None:
    from cairn.harness import joining

    folder = Path.cwd().resolve()
    suggestion(root := root_of(folder))  # so that a file with a token in it is refused first
    here = teams.membership(folder)
    address, is_chosen = _address(url, here)
    login, here = teams.load()["logins"].get(address), here if here and here.url == address else None
    held = here or login
    team = _checked(address, is_chosen, held.token if held else None, is_renewal=is_login)
    if is_login and not (here or repository_root(folder)):
        allowed = bool(login and login.transcripts) if transcripts is None else transcripts
        joining.log_in(team := team._replace(transcripts=allowed))
        return say(f"Logged in to {joining.described(team)}. To use it in a repository: cairn join {address}")
    if transcripts is None:
        transcripts = bool(here and here.transcripts and here.workspace == team.workspace)
    wired, fixed = joining.wiring(root, address)
    joining.join(folder, team := team._replace(transcripts=transcripts, wired=wired))
    say(f"{root} has joined {joining.described(team)}.")
    return _tell_what_follows(team, fixed)


def join(url: Url = None, transcripts: Transcripts = None) -> None:
    """Use a team's server in this repository. The token comes from CAIRN_TOKEN, standard input or a prompt.

    Example: cairn join https://cairn.example.com
    """
    _enter(url, transcripts, is_login=False)


def login(url: Url = None, transcripts: Transcripts = None) -> None:
    """As `join`, with a new token in place of the saved one. Outside a repository, it only saves the token.

    Example: cairn login
    """
    _enter(url, transcripts, is_login=True)


def leave(
    url: Annotated[str | None, typer.Argument(help="Leave this server in every repository, and log out.")] = None,
) -> None:
    """Go back to this machine's store in this repository. What the team has stays with the team."""
    from cairn.harness import joining

    if not (team := joining.leave(Path.cwd().resolve(), url and Remote(url.strip()).base())):
        say("You have not joined that server." if url else "This repository has joined no server.")
        return
    say(f"Left {team.url}. Hooks and commands stop using it now, and each client at its next start.")
    if team.token:
        say("The token works until an administrator revokes it.")
