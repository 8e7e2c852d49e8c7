"""`cairn token`: who may use a server."""

import re
from typing import Annotated, Any

import typer

from cairn.cli.options import Json
from cairn.cli.output import say, say_json, warn
from cairn.client.client import Client, random_name
from cairn.client.target import Remote, find_target
from cairn.contract.caller import Rights
from cairn.contract.errors import CairnError, accepted
from cairn.contract.times import DAY_MS, format_time, now_ms

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke tokens.")

Owner = Annotated[str, typer.Argument(help="The name that the log gives each of their writes.")]
RightsOption = Annotated[Rights, typer.Option(help="What they may do.")]
In = Annotated[str | None, typer.Option(help="Default: your own.")]

_UNITS_MS = {"h": DAY_MS // 24, "d": DAY_MS, "w": 7 * DAY_MS}


def ask(kind: str, as_json: bool, **fields: object) -> dict[str, Any]:
    """With `--json`, this prints the response and ends the command."""
    with Client() as client:
        response = client.request({"kind": kind, **fields})
    if as_json:
        say_json(response)
        raise typer.Exit(int(response["kind"] == "rejected"))
    return accepted(response)


def change(kind: str, as_json: bool, **fields: object) -> dict[str, Any]:
    return ask(kind, as_json, idempotencyKey=random_name("key"), **fields)


def _expiry(text: str | None) -> str | None:
    if not text or not (span := re.fullmatch(r"([0-9]{1,4})([hdw])", text)):
        return text
    return format_time(now_ms() + int(span[1]) * _UNITS_MS[span[2]])


def describe(token: dict[str, Any]) -> str:
    parts = [token["id"], token["owner"] + " (service)" * token["service"], token["rights"], f"in {token['workspace']}"]
    if token["state"] != "active":
        parts.append(token["state"])
    elif "expiresAt" in token:
        parts.append(f"until {token['expiresAt'][:10]}")
    if "lastUsedAt" in token:
        parts.append(f"last used {token['lastUsedAt'][:10]}")
    return "  ".join([*parts, token["label"]] if "label" in token else parts)


@app.command()
def create(
    owner: Owner,
    rights: RightsOption = "write",
    workspace: In = None,
    service: Annotated[bool, typer.Option("--service", help="For a program, such as CI. It cannot review.")] = False,
    expires: Annotated[str | None, typer.Option(help="A date, or a span such as 12h, 90d or 4w.")] = None,
    label: Annotated[str | None, typer.Option(help="What it is for, such as laptop.")] = None,
    as_json: Json = False,
) -> None:
    """Print a new token. It is shown this once.

    Example: cairn token create ana --rights write --expires 90d
    """
    holder = {"owner": owner, "rights": rights, "workspace": workspace, "service": service}
    made = change("create-token", as_json, **holder, label=label, expiresAt=_expiry(expires))
    if "secret" not in made:
        raise CairnError(f"The token was made, but its secret was lost on the way. Revoke {made['token']['id']}.")
    say(made["secret"])
    warn(f"{describe(made['token'])}. Copy the token now: it is not shown again.")


@app.command("list")
def list_(
    workspace: Annotated[str | None, typer.Option(help="Only this workspace's.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Also those that expired or were revoked.")] = False,
    as_json: Json = False,
) -> None:
    """List tokens, newest first."""
    tokens = ask("tokens", as_json, workspace=workspace)["tokens"]
    lines = [describe(token) for token in tokens if every or token["state"] == "active"]
    for line in lines or ["No active tokens. `cairn token create NAME` makes one."]:
        say(line)


@app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="From `cairn token list`.")], as_json: Json = False
) -> None:
    """End a token at once, with its sign-ins and open streams."""
    say(describe(change("revoke-token", as_json, tokenId=token_id)["token"]))


@app.command()
def link(owner: Owner, rights: RightsOption = "write", workspace: In = None, as_json: Json = False) -> None:
    """Print a link that signs one browser in to the desk. It works once, within a day.

    Example: cairn token link ana --rights admin
    """
    from cairn.service.settings import load_settings
    from cairn.store import lock

    if isinstance(target := find_target(), Remote):
        url = target.base()
    else:
        holder = lock.holder(target)
        url = load_settings().public_url(holder.url if holder else None)
    made = change("create-sign-in", as_json, owner=owner, rights=rights, workspace=workspace)
    if "code" not in made:
        raise CairnError("The link was lost on the way. Run this again.")
    say(f"{url}/#sign-in={made['code']}")
