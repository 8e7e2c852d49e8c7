"""`cairn workspace`: stores that share a server and nothing else."""

from typing import Annotated
from urllib.parse import quote

import typer

from cairn.cli.maintaining import destination
from cairn.cli.options import Json
from cairn.cli.output import counted, say, warn
from cairn.cli.team.tokens import ask, change
from cairn.client.target import Remote, find_target, local_store
from cairn.client.transport import Transport
from cairn.contract.errors import CairnError
from cairn.contract.limits import MIB

app = typer.Typer(no_args_is_help=True, help="Create, list, export and delete workspaces.")

Name = Annotated[str, typer.Argument(help="Lower-case letters, digits, - and _.")]

# The server reads all of a workspace before it sends the first byte.
_EXPORT_SECONDS = 3600


@app.command()
def create(name: Name, as_json: Json = False) -> None:
    """Create an empty workspace."""
    change("create-workspace", as_json, workspace=name)
    say(f"Created {name}. Let somebody in with: cairn token create NAME --workspace {name}")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the workspaces that you administer."""
    for each in ask("workspaces", as_json)["workspaces"]:
        state = (each["problem"], "red") if "problem" in each else counted(each["events"], "event")
        say(f"{each['name']}  {counted(each['tokens'], 'token')}  {each['bytes'] / MIB:,.1f} MiB  ", state)


@app.command()
def export(
    name: Name, file: Annotated[str, typer.Argument(help="Where to write; - is standard output.")] = "-"
) -> None:
    """Write a workspace as JSON Lines, which `cairn import` reads. It works against a remote server.

    Example: cairn workspace export payments payments.jsonl
    """
    target = find_target()
    with destination(file, local_store() if isinstance(target, Remote) else target) as output:
        path = f"/api/export?workspace={quote(name, safe='', errors='replace')}"
        output.writelines(Transport(target, _EXPORT_SECONDS, {}).download(path))
        output.flush()
    warn(f"Exported {name}.")


@app.command()
def delete(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Delete it. There is no undo.")] = False,
    as_json: Json = False,
) -> None:
    """Delete a workspace's files, and end its tokens."""
    if not yes:
        raise CairnError(f"Nothing was deleted. To keep a copy: cairn workspace export {name} FILE. Then add --yes.")
    deleted = change("delete-workspace", as_json, workspace=name)
    say(f"Deleted {name}, and ended {counted(deleted['tokensRevoked'], 'token')}. Backups and replicas still hold it.")
