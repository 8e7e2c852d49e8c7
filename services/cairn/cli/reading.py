"""Commands that read."""

import shlex
from typing import Annotated, Any

import typer

from cairn.cli import render
from cairn.cli.options import Cursor, Json, KnownAt, Limit, Project, ValidAt, client_for, show
from cairn.cli.output import warn


def recall(
    entity: Annotated[str | None, typer.Argument(help="Such as repo:acme/shop. Without it, every entity.")] = None,
    attribute: Annotated[str | None, typer.Argument(help="Such as test.command.")] = None,
    by_attribute: Annotated[str | None, typer.Option("--attribute", help="This attribute, of any entity.")] = None,
    prefix: Annotated[bool, typer.Option("--prefix", help="Match names that begin so.")] = False,
    valid_at: ValidAt = None,
    known_at: KnownAt = None,
    limit: Limit = None,
    cursor: Cursor = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Recall facts by exact name, each with its freshness.

    Example: cairn recall repo:acme/shop test.command --valid-at 2026-03-01
    """
    if attribute is not None and by_attribute is not None:
        raise typer.BadParameter("give the attribute once.", param_hint="--attribute")
    names = {"entity": entity, "attribute": by_attribute if attribute is None else attribute}
    given = {field: name for field, name in names.items() if name is not None}
    query: Any = {"kind": "prefix" if prefix else "exact" if len(given) == 2 else next(iter(given), "all"), **given}
    with client_for(as_json, project) as client:
        response = client.recall(query, valid_at=valid_at, known_at=known_at, limit=limit, cursor=cursor)
    if not as_json and entity and response["similar"] == [{"field": "attribute", "name": entity}]:
        return warn(f"That is an attribute, and no entity. Try: cairn recall --attribute {shlex.quote(entity)}")
    return show(response, as_json, render.recalled)


def history(
    entity: str,
    attribute: Annotated[str | None, typer.Argument()] = None,
    limit: Limit = None,
    cursor: Cursor = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show every version of an entity's facts: when, who and why.

    Example: cairn history repo:acme/shop test.command
    """
    with client_for(as_json, project) as client:
        show(client.history(entity, attribute, limit=limit, cursor=cursor), as_json, render.history)


def stats(
    detail: Annotated[bool, typer.Option("--detail", help="Also by tier, class, type and status.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Count what the store holds."""
    with client_for(as_json, project) as client:
        show(client.stats(detail=detail or None), as_json, render.stats)


def health(as_json: Json = False) -> None:
    """Show each component's state. Exits 1 if one is failing."""
    with client_for(as_json, project="*") as client:
        show(report := client.health(), as_json, render.health)
    raise typer.Exit(0 if report["ok"] else 1)
