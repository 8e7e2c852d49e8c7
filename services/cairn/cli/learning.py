"""`cairn learn`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cairn.cli.options import Session, client_for
from cairn.cli.output import counted, say, say_json, warn
from cairn.contract.wording import shortened

if TYPE_CHECKING:
    from cairn.ingest.learning.planning import Change
    from cairn.ingest.learning.running import Learnt

_SHOWN_CHARS = 100
_SHOWN_BY_INIT = 7


def _as_json(change: Change) -> dict[str, Any]:
    claim = change.claim._asdict() if change.claim else {}
    return {"action": change.action, **change.slot._asdict(), **claim, "held": change.held}


def _short(text: str) -> str:
    return shortened(" ".join(text.split()), _SHOWN_CHARS)


def _show(change: Change) -> None:
    from cairn.ingest.learning.planning import text_of

    action, slot, claim, held = change
    old = _short(text_of(held)) if held else ""
    value, remark = _short(claim.value) if claim else old, ""
    if held and action == "differs":
        remark = f"  (not stored: {held['id']} says {old})"
    elif action == "deferred":
        remark = f"  ({'changed' if claim else 'gone'} here; run this again on the default branch)"
    elif held and value != old:
        remark = f"  (was {old})"
    colour = "yellow" if action in ("differs", "deferred") else "green"
    say((f"{action:<11}", colour), f"{slot.entity}  {slot.attribute} = {value}{remark}")


def _totals(changes: list[Change], noun: str) -> str:
    counts = Counter(change.action for change in changes)
    return f"{counted(len(changes), noun)} ({', '.join(f'{count:,} {action}' for action, count in counts.items())})"


def _account(learnt: Learnt, session: str, dry_run: bool, most: int | None) -> None:
    from cairn.ingest.learning.running import WRITES

    facts = [change for change in learnt.changes if not change.slot.is_rule]
    rules = [change for change in learnt.changes if change.slot.is_rule]
    listed = [change for change in facts if change.action not in ("unchanged", "kept")]
    for change in listed[:most] + [change for change in listed[most or len(listed) :] if change.action == "differs"]:
        _show(change)
    for change in rules:
        if change.action == "differs":
            _show(change)
    totals = " and ".join(_totals(*each) for each in ((facts, "fact"), (rules, "rule")) if each[0])
    say(f"{learnt.entity}: {totals or 'no manifest, Makefile or rules file says anything'}.")
    if dry_run:
        say("This was a dry run: nothing was stored.")
    elif any(change.action in WRITES for change in learnt.changes):
        say(f"`cairn undo {session} --reason WHY` takes it back.")


def run(*, dry_run: bool = False, as_json: bool = False, session: str | None = None, is_brief: bool = False) -> Learnt:
    """A brief account lists few facts, and is silent if there are none."""
    from cairn.client.client import random_name
    from cairn.ingest.learning import running

    # Not CAIRN_SESSION, whose other writes would be undone with these.
    session = session or random_name("learn", 4)
    with client_for(as_json, session=session) as client:
        learnt = running.learn(client, dry_run=dry_run)
    if as_json:
        report = {"entity": learnt.entity, "session": session, "dryRun": dry_run}
        changes = list(map(_as_json, learnt.changes))
        say_json(report | {"changes": changes, "problems": learnt.problems, "notices": learnt.notices})
        return learnt
    if learnt.changes or not is_brief:
        _account(learnt, session, dry_run, _SHOWN_BY_INIT if is_brief else None)
    for message in learnt.problems + learnt.notices:
        warn(message)
    return learnt


def learn(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and store nothing.")] = False,
    session: Session = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every fact and rule, with its evidence.")] = False,
) -> None:
    """Store this repository's languages, commands and agents' rules, each with its evidence.

    Example: cairn learn --dry-run
    """
    if run(dry_run=dry_run, as_json=as_json, session=session).problems:
        raise typer.Exit(1)
