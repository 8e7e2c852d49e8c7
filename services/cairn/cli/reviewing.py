"""Commands that judge what was extracted."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cairn.cli import render_graph
from cairn.cli.options import Cursor, Json, Key, Limit, OptionalReason, Project, Session, client_for, show
from cairn.cli.output import counted, say
from cairn.cli.render import DIM, INDENT, cautions, detail, more
from cairn.cli.render_sources import undo_hint

if TYPE_CHECKING:
    from cairn.contract.review import Corrected, End, ProposalList, Reviewed

NoteId = Annotated[str | None, typer.Option("--note", metavar="ID", help="Only in this note.")]


def _end(end: End) -> str:
    return f"{end['name']} ({'new ' * (end['id'] is None)}{end['class']})"


def _listed(response: ProposalList) -> None:
    for proposal in response["proposals"]:
        state = f"{proposal['status']} by {proposal['reviewedBy']}" if proposal["reviewedBy"] else proposal["reason"]
        say(f"{proposal['id']}  {_end(proposal['from'])} {proposal['type']} {_end(proposal['to'])}  ", (state, DIM))
        for passage in proposal["passages"]:
            origin = [passage["noteId"], passage["source"] or passage["title"], passage.get("outsider") and "outsider"]
            say(
                INDENT, " ".join(passage["text"].split()), "  ", (f"({', '.join(map(str, filter(None, origin)))})", DIM)
            )
    say((", ".join(f"{count:,} {status}" for status, count in response["counts"].items()) + ".", DIM))
    if any(proposal["status"] == "open" for proposal in response["proposals"]):
        say(("Decide with: cairn review ID confirm, or reject", DIM))
    more(response.get("nextCursor"))


def _reviewed(response: Reviewed) -> None:
    say(f"{response['id']}  {response['before']} -> {response['after']}")
    if relation := response["relation"]:
        say(INDENT, f"{relation['id']}  {relation['from']} {relation['type']} {relation['to']}")
    if response["inverse"] or response["derived"]:
        detail(f"Affected: {response['inverse']} inverse and {counted(response['derived'], 'derived relation')}.")
    cautions(response)


def _corrected(response: Corrected) -> None:
    if response["error"] == "false-positive":
        say(f"{response['name']} is no longer extracted.")
    elif response["entity"]:
        render_graph.entity(response["entity"])
    if response["ended"]:
        say(f"Ended {', '.join(response['ended'])}.")
    cautions(response)
    say("The notes that name it are being read again.")
    undo_hint(response["session"])


def proposals(
    status: Annotated[Literal["open", "confirmed", "rejected", "all"], typer.Option(help="Which to list.")] = "open",
    note: NoteId = None,
    project: Project = None,
    limit: Limit = None,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """List the relations that were guessed from notes, each with its passage.

    Example: cairn proposals
    """
    with client_for(as_json, project) as client:
        response = client.proposals(None if status == "all" else status, note_id=note, limit=limit, cursor=cursor)
    show(response, as_json, _listed)


def review(
    proposal: Annotated[str, typer.Argument(metavar="ID", help="A proposal, such as p-0001.")],
    decision: Literal["confirm", "reject", "undo"],
    origin: Annotated[str | None, typer.Option("--from", help="Confirm it from this entity instead.")] = None,
    target: Annotated[str | None, typer.Option("--to", help="Confirm it to this entity instead.")] = None,
    evidence: Annotated[str | None, typer.Option(metavar="NOTE", help="A note that bears the decision out.")] = None,
    reason: OptionalReason = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Confirm or reject a proposal, or undo its last decision.

    Example: cairn review p-0001 confirm
    """
    with client_for(as_json, session=session) as client:
        response = client.review(
            proposal, decision, origin=origin, target=target, evidence=evidence, reason=reason, key=key
        )
    show(response, as_json, _reviewed)


def feedback(
    error: Literal["false-positive", "wrong-type", "missed-entity"],
    name: str,
    kind: Annotated[str | None, typer.Option("--class", help="The right class, for the last two.")] = None,
    note: NoteId = None,
    reason: OptionalReason = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Say that extraction got an entity wrong. What is stored is repaired, and it does not happen again.

    Example: cairn feedback missed-entity Quokka --class Technology
    """
    with client_for(as_json, session=session) as client:
        response = client.feedback(error, name, of_class=kind, note_id=note, reason=reason, key=key)
    show(response, as_json, _corrected)
