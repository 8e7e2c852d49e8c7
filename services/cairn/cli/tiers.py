"""Commands that mark memory as wrong, and tidy it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cairn.cli import render_tiers, searching
from cairn.cli.options import Json, Key, Project, Reason, Session, client_for, show
from cairn.cli.output import counted, say, say_json, warn
from cairn.client.client import Client
from cairn.client.target import Remote, local_store
from cairn.contract.errors import CairnError
from cairn.contract.limits import SWEEP_ITEMS_MAX, TIDY_DAYS_DEFAULT
from cairn.store.files import replacing

if TYPE_CHECKING:
    from cairn.contract.tiers import Swept, TidyList


def demote(
    item: Annotated[str, typer.Argument(metavar="ID", help="A note or a fact, such as n-0001.")],
    reason: Reason,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Mark a hit as wrong. A note drops a tier; one that has none to lose, or a fact, ranks lower.

    Example: cairn demote n-0001 --reason "that flag was removed in v2"
    """
    with client_for(as_json, session=session) as client:
        show(client.demote(item, reason, key=key), as_json, render_tiers.demoted)


def _preview(client: Client, asked: dict[str, Any], limit: int) -> TidyList:
    whole: TidyList = client.tidy(**asked, limit=limit)
    while "nextCursor" in whole and (room := limit - len(whole["found"])):
        page: TidyList = client.tidy(**asked, limit=room, cursor=whole["nextCursor"])
        whole = {**page, "found": whole["found"] + page["found"]}
    return whole


def _previewed(path: Path, subject: dict[str, Any]) -> list[Any]:
    try:
        saved = json.loads(path.read_bytes())
        if saved["subject"] == subject:
            return list(saved["items"])
        cause = "The last preview was of another store, project or options"
    except FileNotFoundError:
        cause = "There is no preview to carry out"
    except (ValueError, LookupError, TypeError, RecursionError):
        cause = f"The last preview, in {path}, is damaged"
    raise CairnError(f"{cause}. Run the same command without --yes first.")


def _sweep(client: Client, items: list[Any], days: int) -> Swept:
    """In parts, so that other writes go on between them. The first part's session undoes them all."""
    whole: Swept = client.sweep(items[:SWEEP_ITEMS_MAX], days=days)
    for start in range(SWEEP_ITEMS_MAX, len(items), SWEEP_ITEMS_MAX):
        part = items[start : start + SWEEP_ITEMS_MAX]
        try:
            whole["ended"] += client.sweep(part, days=days, session=whole["session"])["ended"]
        except (CairnError, KeyboardInterrupt):
            warn(f"Stopped after the first {counted(start, 'item')}; `cairn undo {whole['session']}` takes them back.")
            raise
    return whole


def tidy(
    why: Annotated[Literal["duplicate", "stale", "unused"] | None, typer.Option(help="Only for this reason.")] = None,
    days: Annotated[int, typer.Option(help="Stale, or unused, for at least this many.")] = TIDY_DAYS_DEFAULT,
    source: searching.Source = None,
    until: searching.Until = None,
    actor: Annotated[str | None, typer.Option(help="Written by this actor.")] = None,
    project: Project = None,
    limit: Annotated[int, typer.Option(min=1, help="At most this many.")] = 1000,
    yes: Annotated[bool, typer.Option("--yes", help="End what the same command last listed.")] = False,
    as_json: Json = False,
) -> None:
    """List the notes and facts that are duplicate, long stale or unused. With --yes, end those; undo takes it back.

    Example: cairn tidy --source "docs/*" && cairn tidy --source "docs/*" --yes
    """
    asked = {"why": why and [why], "days": days, "filter": searching.filter_of(source, until=until), "actor": actor}
    with client_for(as_json, project) as client:
        paths, target = local_store(), client.target
        place = target.url if isinstance(target, Remote) else str(target.main)
        subject = {**asked, "limit": limit, "project": client.project, "store": place}
        if not yes:
            listed = _preview(client, asked, limit)
            paths.make_home()
            with replacing(paths.tidy_preview) as file:
                items = [each["item"] for each in listed["found"]]
                file.write(json.dumps({"subject": subject, "items": items}).encode())
            show(listed, as_json, render_tiers.untidy)
        elif items := _previewed(paths.tidy_preview, subject):
            show(_sweep(client, items, days), as_json, render_tiers.swept)
            paths.tidy_preview.unlink()
        elif as_json:
            say_json({"kind": "swept", "ended": [], "session": None})
        else:
            say("Nothing to tidy.")
