"""Commands that write."""

import sys
from typing import Annotated, Any, Literal

import typer

from cairn.cli import drafting, render
from cairn.cli.drafting import By, Cited, Expires, Observed, Premises, Reverify, Ttl, ValueKind
from cairn.cli.options import Json, Key, Project, Reason, Session, client_for, show
from cairn.cli.output import say_json, warn
from cairn.contract.decode import decode_json
from cairn.contract.errors import invalid
from cairn.contract.limits import BODY_BYTES_MAX

FactId = Annotated[str, typer.Argument(help="Such as f-0001.")]
OnConflict = Annotated[
    Literal["supersede", "fail", "add", "dispute"],
    typer.Option(help="If there is a value already: replace it, refuse, keep both, or flag the clash."),
]


def assert_(
    entity: Annotated[str, typer.Argument(help="Such as repo:acme/shop.")],
    attribute: Annotated[str, typer.Argument(help="Such as test.command.")],
    value: str,
    kind: Annotated[ValueKind | None, typer.Option(help="The value's kind; text unless there is a --unit.")] = None,
    unit: Annotated[str | None, typer.Option(help="A quantity's unit.")] = None,
    on_conflict: OnConflict = "supersede",
    if_current: Annotated[str | None, typer.Option(metavar="ID", help="Only if this fact is still live.")] = None,
    by: By = None,
    observed: Observed = None,
    premises: Premises = None,
    ttl: Ttl = None,
    reverify: Reverify = None,
    expires: Expires = None,
    valid_from: Annotated[str | None, typer.Option(help="True since this date or time.")] = None,
    valid_to: Annotated[str | None, typer.Option(help="True until this date or time.")] = None,
    confidence: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    cited: Cited = None,
    shared: Annotated[bool, typer.Option("--shared", help="True in every project.")] = False,
    project: Project = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Store a fact.

    Example: cairn assert repo:acme/shop test.command "make test" --observed "cat Makefile" --ttl 30d
    """
    draft: Any = {
        "entity": entity,
        "attribute": attribute,
        "value": drafting.value(value, kind, unit),
        "provenance": drafting.provenance(by, observed, premises),
        "validity": drafting.validity(ttl, reverify, expires),
        "validFrom": valid_from,
        "validTo": valid_to,
        "confidence": confidence,
        "evidence": drafting.evidence(cited),
        "shared": shared or None,
    }
    with client_for(as_json, project, session) as client:
        response = client.assert_fact(draft, on_conflict=on_conflict, if_current=if_current, key=key)
    show(response, as_json, render.asserted)


def confirm(
    fact_id: FactId,
    reviewed: Annotated[bool, typer.Option("--reviewed", help="A person vouches for it.")] = False,
    by: By = None,
    observed: Observed = None,
    cited: Cited = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Say that a fact was checked again, which restarts its clock.

    Example: cairn confirm f-0001 --observed "make test"
    """
    provenance, evidence = drafting.provenance(by, observed, None), drafting.evidence(cited)
    with client_for(as_json, session=session) as client:
        response = client.confirm(fact_id, provenance, evidence=evidence, reviewed=reviewed or None, key=key)
    show(response, as_json, render.confirmed)


def end(
    fact_id: FactId,
    reason: Reason,
    at: Annotated[str | None, typer.Option(help="When it stopped. The default is now.")] = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Say that a fact stopped being true. Nothing comes back.

    Example: cairn end f-0001 --reason "the service was retired"
    """
    with client_for(as_json, session=session) as client:
        show(client.end(fact_id, reason, at=at, key=key), as_json, render.ended)


def retract(fact_id: FactId, reason: Reason, session: Session = None, key: Key = None, as_json: Json = False) -> None:
    """Say that a fact was never true. What it superseded comes back.

    Example: cairn retract f-0002 --reason "read the wrong file"
    """
    with client_for(as_json, session=session) as client:
        show(client.retract(fact_id, reason, key=key), as_json, render.retracted)


def undo(
    session: Annotated[str, typer.Argument(help="`cairn history` shows each write's session.")],
    reason: Reason,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what it would do.")] = False,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Void all that one session wrote.

    Example: cairn undo mcp-1a2b3c4d --reason "it worked on the wrong branch" --dry-run
    """
    with client_for(as_json) as client:
        show(client.undo(session, reason, dry_run=dry_run, key=key), as_json, render.undone)


def request() -> None:
    """Send any request: JSON on standard input, JSON out.

    Example: echo '{"kind": "changes", "since": 0}' | cairn request
    """
    if sys.stdin.isatty():
        warn("Reading a JSON request from standard input; end it with Ctrl-D.")
    with client_for(as_json=True) as client:
        data = decode_json(sys.stdin.buffer.read(BODY_BYTES_MAX + 1))
        if not isinstance(data, dict):
            raise invalid("body", "must be a JSON object")
        say_json(response := client.request(data))
    raise typer.Exit(1 if response["kind"] == "rejected" else 0)
