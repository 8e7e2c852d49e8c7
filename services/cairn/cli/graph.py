"""Commands for entities and their relations."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cairn.cli import drafting, render_graph
from cairn.cli.drafting import By, Cited, Observed, Premises
from cairn.cli.options import (
    Cursor,
    Json,
    Key,
    KnownAt,
    Limit,
    OptionalReason,
    Project,
    Session,
    ValidAt,
    client_for,
    show,
)
from cairn.contract.decode import decode_json
from cairn.contract.errors import invalid
from cairn.contract.limits import BODY_BYTES_MAX

Node = Annotated[str, typer.Argument(help="An entity's name, alias or id, or a note's id.")]
Type = Annotated[str, typer.Argument(metavar="TYPE", help="Such as depends-on. `cairn schema` lists them.")]


def schema(
    extend: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the classes, types and rules of this JSON file.")
    ] = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """List the classes, relation types and rules, or add to them.

    Example: cairn schema
    """
    with client_for(as_json) as client:
        if extend is None:
            show(client.schema(), as_json, render_graph.schema)
            return
        with extend.open("rb") as file:
            extension: Any = decode_json(file.read(BODY_BYTES_MAX + 1))
        if not isinstance(extension, dict) or "kind" in extension:
            raise invalid(str(extend), "must be an object with classes, types or rules")
        show(client.extend(extension, key=key), as_json, render_graph.extended)  # type: ignore[arg-type]


def define(
    name: str,
    kind: Annotated[str, typer.Argument(metavar="CLASS", help="Such as Service or Person.")],
    aliases: Annotated[list[str] | None, typer.Option("--alias", help="Another name. Repeat it for several.")] = None,
    dropped: Annotated[list[str] | None, typer.Option("--drop-alias", help="No longer a name of it.")] = None,
    description: str | None = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Create an entity, or update the one with this name.

    Example: cairn define service:billing Service --alias billing
    """
    with client_for(as_json, session=session) as client:
        response = client.define(name, kind, aliases=aliases, drop_aliases=dropped, description=description, key=key)
    show(response, as_json, render_graph.defined)


def entities(
    query: Annotated[str | None, typer.Argument(help="A name or alias, or part of one. None lists all.")] = None,
    kind: Annotated[str | None, typer.Option("--class", help="Of this class.")] = None,
    valid_at: ValidAt = None,
    known_at: KnownAt = None,
    limit: Limit = None,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """Find entities by name or alias.

    Example: cairn entities bill --class Service
    """
    with client_for(as_json) as client:
        response = client.entities(
            query, of_class=kind, valid_at=valid_at, known_at=known_at, limit=limit, cursor=cursor
        )
    show(response, as_json, render_graph.entities)


def link(
    origin: Node,
    kind: Type,
    target: Node,
    on_conflict: Annotated[
        Literal["supersede", "fail", "dispute"] | None,
        typer.Option(help="For a type that takes one value and has another. The default supersedes."),
    ] = None,
    confidence: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    by: By = None,
    observed: Observed = None,
    premises: Premises = None,
    cited: Cited = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Relate two entities or notes.

    Example: cairn link billing depends-on ledger
    """
    provenance, evidence = drafting.provenance(by, observed, premises), drafting.evidence(cited)
    with client_for(as_json, session=session) as client:
        response = client.link(
            origin, kind, target, provenance, confidence=confidence, evidence=evidence, on_conflict=on_conflict, key=key
        )
    show(response, as_json, render_graph.linked)


def unlink(
    origin: Node,
    kind: Type,
    target: Node,
    reason: OptionalReason = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """End a relation, and what was derived from it.

    Example: cairn unlink billing depends-on ledger
    """
    with client_for(as_json, session=session) as client:
        show(client.unlink(origin, kind, target, reason=reason, key=key), as_json, render_graph.unlinked)


def merge(
    old: Annotated[str, typer.Argument(metavar="FROM", help="The name that goes.")],
    into: Annotated[str, typer.Argument(help="The name that stays.")],
    attribute: Annotated[bool, typer.Option("--attribute", help="They are attributes, not entities.")] = False,
    reason: OptionalReason = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Make two entities, or two attributes, one.

    Example: cairn merge tests.cmd test.command --attribute
    """
    with client_for(as_json, session=session) as client:
        response = client.merge(old, into, field="attribute" if attribute else None, reason=reason, key=key)
    show(response, as_json, render_graph.merged)


def related(
    node: Node,
    hops: Annotated[int | None, typer.Option(help="1 to 3. The default is 1.")] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", help="Only along this type. Repeat it for several.")
    ] = None,
    direction: Annotated[Literal["out", "in", "both"] | None, typer.Option(help="The default is both.")] = None,
    each: Annotated[
        Literal["node", "relation"] | None, typer.Option(help="List each node once (the default), or every relation.")
    ] = None,
    valid_at: ValidAt = None,
    known_at: KnownAt = None,
    limit: Limit = None,
    cursor: Cursor = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show what is related to an entity or a note, each with its path, and the notes that go with it.

    Example: cairn related ledger --type depends-on --direction in --hops 3
    """
    page: Any = {"valid_at": valid_at, "known_at": known_at, "limit": limit, "cursor": cursor}
    with client_for(as_json, project) as client:
        response = client.related(node, hops=hops, types=types, direction=direction, each=each, **page)
    show(response, as_json, render_graph.related)
