"""`cairn offboard`."""

from typing import Annotated

import typer

from cairn.cli.options import Json, Limit
from cairn.cli.output import counted, say, warn
from cairn.cli.team.tokens import change, describe
from cairn.contract.caller import DEFAULT_WORKSPACE


def offboard(
    name: Annotated[str, typer.Argument(help="The owner, as `cairn token list` shows it.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list; revoke nothing.")] = False,
    workspace: Annotated[str | None, typer.Option(help="Only this one of the workspaces that you administer.")] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Revoke a person's tokens and sign-ins, and list what rests on their word alone. Nothing is retracted.

    Example: cairn offboard ana --dry-run
    """
    done = change("offboard", as_json, owner=name, workspace=workspace, dryRun=dry_run, limit=limit)
    ended = f"{counted(len(done['tokens']), 'token')} and {counted(done['signIns'], 'sign-in')}"
    say(f"{'Would revoke' if dry_run else 'Revoked'} {ended} of {name}.")
    for token in done["tokens"]:
        say(f"  {describe(token)}")
    say(f"{counted(done['total'], 'item')} on their word alone{':' if done['total'] else '.'}")
    for item in done["resting"]:
        place = ", ".join(filter(None, (item["workspace"], item.get("project"))))
        say("  ", (item["id"], "cyan"), f"  {item['reason']:<8}  {item['summary']}  ({place})")
    if more := done["total"] - len(done["resting"]):
        say(f"  and {more:,} more; --limit {done['total']} lists all.")
    if done["total"]:
        say("Keep a fact with `cairn confirm ID`, or withdraw it with `cairn retract ID`.")
    if any(item["workspace"] != DEFAULT_WORKSPACE for item in done["resting"]):
        say("Each workspace has its own ids, so do that with a token of the item's workspace.")
    for notice in done["notices"]:
        warn(notice)
