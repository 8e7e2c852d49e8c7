"""`cairn brief`."""

from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.options import Json, Project, client_for
from cairn.cli.output import counted, say, say_json, say_lines, warn


def _from_root(path: Path, root: Path) -> str | None:
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


def brief(
    budget: Annotated[int | None, typer.Option(help="At most this many tokens; 1,500 by default.")] = None,
    write: Annotated[Path | None, typer.Option(help="Keep it as a marked block in this rules file.")] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """What an agent should know before it starts here: rules, facts, changes and what to check again.

    Example: cairn brief --write AGENTS.md
    """
    from cairn.harness.hooks.showing import wants_reviewed

    with client_for(as_json, project) as client:
        # A file's block is the same from whichever folder it is written.
        place = write.resolve() if write else None
        own = _from_root(place, client.root) if place else None
        briefed = client.brief(
            budget=budget,
            folder=_from_root(place.parent if place else Path.cwd().resolve(), client.root),
            already_read=[own] if own else None,
            reviewed_only=wants_reviewed() or None,
            for_file=bool(write) or None,
        )
        if write:
            from cairn.cli.brief_block import keep_block

            has_changed = keep_block(write, briefed["text"])
    if as_json:
        say_json(briefed)
        return
    if write:
        held = (
            f"has a brief of {counted(len(briefed['ids']), 'item')}"
            if briefed["text"]
            else "has no brief: there is nothing to say"
        )
        say(f"{'Written' if has_changed else 'Unchanged'}: {write} {held}.")
    elif briefed["text"]:
        say_lines(briefed["text"])
    elif not briefed["notices"]:
        warn("There is nothing to say yet. `cairn learn` stores what this repository's files say.")
    for notice in briefed["notices"]:
        warn(notice)
