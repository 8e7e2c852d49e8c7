"""Commands that store and end notes."""

import sys
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import typer

from cairn.checkout.decoding import decode
from cairn.checkout.project import repository_root
from cairn.cli import drafting, render_notes, render_tiers
from cairn.cli.drafting import Cited, Expires, Reverify, Ttl
from cairn.cli.options import Cursor, Encoding, Json, Key, Limit, Project, Reason, Session, client_for, show
from cairn.cli.output import warn
from cairn.contract.errors import invalid, too_large
from cairn.contract.limits import NOTE_BYTES_MAX

Title = Annotated[str | None, typer.Option(help="Shown with each hit, and searched.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="Repeat it for several.")]
At = Annotated[str | None, typer.Option(help="The date or time that it is from. The default is now.")]
Author = Annotated[str | None, typer.Option(help="Who wrote it.")]
Type = Annotated[str | None, typer.Option("--type", help="Such as decision or runbook.")]
Tier = Annotated[Literal["episodic", "semantic", "procedural"] | None, typer.Option(help="The default is episodic.")]

# UTF-32 takes up to four times the room.
_FILE_BYTES_MAX = 4 * NOTE_BYTES_MAX


def _read(name: str, file: BinaryIO, encoding: str | None) -> str:
    if len(data := file.read(_FILE_BYTES_MAX + 1)) > _FILE_BYTES_MAX:
        raise too_large(name, f"is over the limit for a note, which is {NOTE_BYTES_MAX:,} bytes")
    text, guessed = decode(name, data, encoding)
    if not text.strip():
        raise invalid(name, "is empty")
    if guessed:
        warn(f"{name} is not UTF-8, and was read as {guessed}. If that is wrong, add --encoding.")
    return text


def _source_of(file: Path) -> str:
    """The same from every folder and every clone."""
    path, root = file.parent.resolve() / file.name, repository_root(Path.cwd())
    return (path.relative_to(root) if root and path.is_relative_to(root) else path).as_posix()


def remember(
    text: Annotated[str, typer.Argument(help="The memo, or - for standard input. Put -- before a leading dash.")],
    title: Title = None,
    tags: Tags = None,
    source: Annotated[str | None, typer.Option(help="A name for it: the same again makes a new version.")] = None,
    at: At = None,
    author: Author = None,
    thread: Annotated[str | None, typer.Option(help="The conversation that it belongs to.")] = None,
    kind: Type = None,
    tier: Tier = None,
    ttl: Ttl = None,
    reverify: Reverify = None,
    expires: Expires = None,
    cited: Cited = None,
    encoding: Encoding = None,
    project: Project = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Store a memo that search can find.

    Example: cairn remember "Run the migrations before a deploy" --tag deploy
    """
    note: Any = {"title": title, "tags": tags, "source": source, "at": at, "author": author, "thread": thread}
    note |= {"type": kind, "tier": tier, "evidence": drafting.evidence(cited)}
    note["validity"] = drafting.validity(ttl, reverify, expires)
    with client_for(as_json, project, session) as client:
        note["text"] = _read("standard input", sys.stdin.buffer, encoding).rstrip("\n") if text == "-" else text
        show(client.remember(note, key=key), as_json, render_notes.remembered)


def upload(
    file: Annotated[Path, typer.Argument(help="Markdown or any other text.")],
    title: Annotated[str | None, typer.Option(help="The default is its first heading, else the file's name.")] = None,
    tags: Tags = None,
    source: Annotated[str | None, typer.Option(help="The default is its path in the repository.")] = None,
    at: At = None,
    author: Author = None,
    kind: Type = None,
    tier: Tier = None,
    encoding: Encoding = None,
    project: Project = None,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Store a file as a note. The same file again makes a new version, if it has changed.

    Example: cairn upload docs/runbook.md --title "Release runbook"
    """
    from cairn.memory.text.markdown import title_of

    with file.open("rb") as opened, client_for(as_json, project, session) as client:
        text = _read(str(file), opened, encoding)
        note: Any = {"text": text, "tags": tags, "at": at, "author": author, "type": kind, "tier": tier}
        note["title"] = (title_of(text) or file.stem) if title is None else title
        note["source"] = _source_of(file) if source is None else source
        show(client.remember(note, key=key), as_json, render_notes.remembered)


def forget(
    note_id: Annotated[str, typer.Argument(help="Such as n-0001.")],
    reason: Reason,
    at: Annotated[str | None, typer.Option(help="When it ends, past or future. The default is now.")] = None,
    purge: Annotated[bool, typer.Option("--purge", help="Also ask an administrator to erase it.")] = False,
    session: Session = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """End a note. Search leaves it out from now on, and its history stays.

    Example: cairn forget n-0001 --reason "we deploy from CI now"
    """
    with client_for(as_json, session=session) as client:
        response = client.forget(note_id, reason, at=at, purge=purge or None, key=key)
        show(response, as_json, render_tiers.forgotten)


def purges(limit: Limit = None, cursor: Cursor = None, project: Project = "*", as_json: Json = False) -> None:
    """List the notes that an administrator was asked to erase. `cairn purge` settles a request."""
    with client_for(as_json, project) as client:
        show(client.purges(limit=limit, cursor=cursor), as_json, render_tiers.purges)
