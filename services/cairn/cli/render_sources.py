"""Runs and sources as lines for a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.cli.output import counted, say, warn
from cairn.cli.render import DIM, INDENT, detail

if TYPE_CHECKING:
    from cairn.contract.sources import KnownSource
    from cairn.ingest.feeds import Summary

_WORDS = {"heldBack": "held back by a purge"}


def _result(run: Summary) -> str:
    if run.planned is not None:
        notes, ended = (sum(counts[index] for _, *counts in run.planned) for index in (0, 1))
        return f"would read {counted(notes, 'note')}" + f" and end {ended:,}" * bool(ended)
    counts = ", ".join(f"{number:,} {_WORDS.get(name, name)}" for name, number in run.counts.items() if number)
    return counts or ("nothing stored" if run.error or run.failures else "nothing new")


def summary(run: Summary) -> None:
    failed = f"; {len(run.failures):,} not read" * bool(run.failures)
    say(f"{run.source} {run.place}: {_result(run)}{failed}  ", (f"({run.project or 'shared'})", DIM))
    for name, notes, ended in run.planned or ():
        say(INDENT, name, (f"  {counted(notes, 'note')}" if notes > 1 else "  is gone" * (ended > notes), DIM))
    for name, cause, is_failure in run.problems:
        detail(f"{'Not read: ' if is_failure else ''}{name}: {cause}", "red" if is_failure else "yellow")
    if run.error:
        warn(f"{run.source} stopped. {run.error}")


def undo_hint(session: str) -> None:
    say((f"To take this back: cairn undo {session} --reason WHY", DIM))


def sources(known: list[KnownSource]) -> None:
    for each in known:
        asked = (f"--{name} {each['options'][name]}" for name in ("since", "encoding") if name in each["options"])
        about = [each["project"] or "shared", *asked, *["--okf"] * ("okf" in each["options"])]
        say(f"{each['source']} {each['place']}  ", (f"({', '.join(about)})", DIM))
        detail(f"last success: {each['lastSuccess'] or 'none yet'}")
        if each["problem"]:
            detail(each["problem"], "yellow" if each["lastRun"] == each["lastSuccess"] else "red")
    if not known:
        say("No sources yet. Add some with: cairn sync DIR")
