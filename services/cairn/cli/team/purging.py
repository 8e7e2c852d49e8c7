"""`cairn purge`."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

from cairn.cli.options import InWorkspace, Json, Key, client_for, show
from cairn.cli.output import counted, say
from cairn.client.client import random_name
from cairn.contract.errors import CairnError, Rejected

if TYPE_CHECKING:
    from cairn.contract.team.erasure import Purged


def _render(response: "Purged", key: str) -> None:
    erased = response["erased"]
    if erased["events"]:
        items = f"{counted(erased['facts'], 'fact')} and {counted(erased['notes'], 'note')}"
        places = f"{counted(erased['events'], 'event')} and {counted(erased['receipts'], 'receipt')}"
        say(("Would erase" if response["dryRun"] else "Erased", "red"), f" {items}, in {places}.")
        if response["ids"]:
            say("  ", " ".join(response["ids"]))
    for notice in response["notices"]:
        say(notice)
    for pending in response["pending"]:
        say(("Pending: ", "yellow"), pending)
    if response["pending"]:
        say(f"To see what is left, run the same command with --key {key}")
    elif not response["dryRun"]:
        say("Nothing is pending in this server's files.")
    say("What stays:")
    for sentence in response["stays"]:
        say("  ", sentence)
    for backup in response["backups"]:
        say(f"  Backup of {backup['at']}: {backup['path']}")
    if response["dryRun"] and erased["events"]:
        say("Nothing was erased. Add --yes to do it; it cannot be undone.")


def purge(
    ids: Annotated[list[str] | None, typer.Argument(help="Facts and notes, such as f-0001 n-0002.")] = None,
    actor: Annotated[str | None, typer.Option(help="All that this person or service wrote.")] = None,
    project: Annotated[str | None, typer.Option(help="All of this project.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase it. Without this, only show what would go.")] = False,
    workspace: InWorkspace = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Erase facts and notes for good, with their history and all that was made of them. For administrators.

    Example: cairn purge n-0001 --yes
    """
    from cairn.harness.hooks.state import forget_briefs

    chosen = {name: value for name, value in (("ids", ids), ("actor", actor), ("ofProject", project)) if value}
    if len(chosen) != 1:
        raise CairnError("Say what to purge in one way: ids, --actor or --project.")
    used = key or random_name("purge")
    with client_for(as_json, workspace=workspace) as client:
        response = client.request(
            {"kind": "purge", **chosen, **({"idempotencyKey": used} if yes else {"dryRun": True})}
        )
        if yes:
            # Whatever the answer: a purge that timed out goes on.
            forget_briefs()
        if response["kind"] == "rejected":
            rejection = Rejected.from_response(response)
            if yes and rejection.code == "unavailable" and not as_json:
                raise CairnError(f"{rejection} A large store takes a while: run this again with --key {used}")
            raise rejection
        show(cast("Purged", response), as_json, lambda purged: _render(purged, used))
