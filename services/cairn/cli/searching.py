"""Commands that find and show notes."""

import sys
from typing import Annotated, Any, Literal

import typer

from cairn.checkout.decoding import decode
from cairn.cli import render_notes
from cairn.cli.options import Cursor, Json, KnownAt, Limit, Project, ValidAt, client_for, show
from cairn.cli.output import warn
from cairn.contract.limits import MIB, QUERY_CHARS_MAX

_LOG_BYTES = 8 * MIB
_FILTERS = "Filters"
Tags = Annotated[
    list[str] | None,
    typer.Option("--tag", help="With this tag. Repeat it for all of several.", rich_help_panel=_FILTERS),
]
Type = Annotated[str | None, typer.Option("--type", help="Of this type.", rich_help_panel=_FILTERS)]
Tier = Annotated[
    Literal["episodic", "semantic", "procedural"] | None, typer.Option(help="In this tier.", rich_help_panel=_FILTERS)
]
Source = Annotated[
    str | None, typer.Option(help="With this source, or one that begins so if it ends in *.", rich_help_panel=_FILTERS)
]
Author = Annotated[str | None, typer.Option(help="By this author.", rich_help_panel=_FILTERS)]
Thread = Annotated[str | None, typer.Option(help="In this thread.", rich_help_panel=_FILTERS)]
Since = Annotated[str | None, typer.Option(help="From this date or time on.", rich_help_panel=_FILTERS)]
Until = Annotated[str | None, typer.Option(help="From before this date or time.", rich_help_panel=_FILTERS)]


def filter_of(source: str | None, **fields: Any) -> Any:
    fields |= {"sourcePrefix": source[:-1] or None} if source and source.endswith("*") else {"source": source}
    return {name: value for name, value in fields.items() if value is not None} or None


def search(
    query: Annotated[
        list[str], typer.Argument(help="Plain words, an identifier or a pasted error. Put -- before a leading dash.")
    ],
    mode: Annotated[
        Literal["hybrid", "keyword", "semantic"] | None, typer.Option(help="The default is hybrid.")
    ] = None,
    rerank: Annotated[bool, typer.Option("--rerank", help="Let a cross-encoder read the best hits.")] = False,
    group_by: Annotated[Literal["note", "thread"] | None, typer.Option(help="One hit for each.")] = None,
    budget: Annotated[int | None, typer.Option(help="At most this many tokens of hits.")] = None,
    hops: Annotated[int | None, typer.Option(help="Also find what is up to 3 relations away.")] = None,
    tags: Tags = None,
    kind: Type = None,
    tier: Tier = None,
    source: Source = None,
    author: Author = None,
    thread: Thread = None,
    since: Since = None,
    until: Until = None,
    within: Annotated[
        str | None, typer.Option("--in", help="In this project, or shared.", rich_help_panel=_FILTERS)
    ] = None,
    valid_at: ValidAt = None,
    known_at: KnownAt = None,
    limit: Limit = None,
    cursor: Cursor = None,
    project: Annotated[str | None, typer.Option(help="Rank this project first, not this repository's.")] = None,
    as_json: Json = False,
) -> None:
    """Find notes and facts, in every project, this one first.

    Example: cairn search "when do we run migrations" --tag deploy
    """
    named = {"tags": tags, "type": kind, "tier": tier, "author": author, "thread": thread}
    with client_for(as_json, project) as client:
        response = client.search(
            " ".join(query),
            mode=mode,
            rerank=rerank or None,
            group_by=group_by,
            filter=filter_of(source, **named, since=since, until=until, project=within),
            budget=budget,
            hops=hops,
            valid_at=valid_at,
            known_at=known_at,
            limit=limit,
            cursor=cursor,
        )
    show(response, as_json, render_notes.found)


def _from_log() -> str:
    from cairn.memory.text.errors import main_errors

    data = sys.stdin.buffer.read(_LOG_BYTES)
    if more := sys.stdin.buffer.read(_LOG_BYTES):
        warn(f"Only the last {_LOG_BYTES // MIB} MiB of standard input are read.")
        while more:
            data, more = data[len(more) :] + more, sys.stdin.buffer.read(_LOG_BYTES)
        # The cut may be inside a character.
        data = data.lstrip(bytes(range(0x80, 0xC0)))
    log = decode("standard input", data).text
    if len(log) > QUERY_CHARS_MAX:
        log = "\n".join(error.line for error in main_errors(log)) or log
    return log[-QUERY_CHARS_MAX:]


def lessons(
    query: Annotated[
        list[str] | None, typer.Argument(help="An error or a question; - is standard input. None lists the latest.")
    ] = None,
    kind: Annotated[Literal["fix", "decision", "rule"] | None, typer.Option("--type", help="Only these.")] = None,
    limit: Limit = None,
    cursor: Cursor = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Find what fixed this before, what was decided, and what reviewers keep asking for.

    Example: make test 2>&1 | cairn lessons -
    """
    asked = _from_log() if query == ["-"] else " ".join(query) if query else None
    with client_for(as_json, project) as client:
        response = client.lessons(asked, type=kind, limit=limit, cursor=cursor)
    show(response, as_json, render_notes.lessons)


def read(
    item: Annotated[str, typer.Argument(metavar="ID", help="Such as n-0001, f-0001 or e-0001.")],
    version: Annotated[int | None, typer.Option(help="An earlier version of a note.")] = None,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """Show one note, fact or entity, whole.

    Example: cairn read n-0001 --version 1
    """
    with client_for(as_json) as client:
        show(client.read(item, version=version, cursor=cursor), as_json, render_notes.content)


def recent(
    tags: Tags = None,
    kind: Type = None,
    tier: Tier = None,
    source: Source = None,
    author: Author = None,
    thread: Thread = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = None,
    cursor: Cursor = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List the latest notes.

    Example: cairn recent --tag deploy --limit 5
    """
    asked = filter_of(source, tags=tags, type=kind, tier=tier, author=author, thread=thread, since=since, until=until)
    with client_for(as_json, project) as client:
        show(client.recent(asked, limit=limit, cursor=cursor), as_json, render_notes.listed)
