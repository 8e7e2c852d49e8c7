"""`cairn hook`, `status`, `off` and `on`. The first, and `status --line`, are reached from entry.py without typer."""

import time
from pathlib import Path
from typing import Annotated

import typer

from cairn.checkout.project import root_of
from cairn.cli.output import counted, say
from cairn.contract.errors import CairnError, Rejected

Url = Annotated[str | None, typer.Option(help="The server's address, in place of CAIRN_URL.")]

_STATUS_SECONDS = 10


def _with_url(url: str | None) -> list[str]:
    return [f"--url={url}"] if url else []


def hook(
    event: Annotated[str, typer.Argument(help="session-start, prompt, tool-failure or stop.")],
    client: Annotated[str, typer.Option(help="claude-code, codex, gemini-cli or cursor.")] = "claude-code",
    ingest: Annotated[bool, typer.Option("--ingest", help="At stop, also ingest the transcript.")] = False,
    url: Url = None,
) -> None:
    """Answer a client's hook, whose JSON comes on standard input. It always exits 0; `cairn doctor` shows failures.

    Example: cairn hook prompt --client codex
    """
    from cairn.harness.hooks.running import answer

    answer("hook", [event, f"--client={client}", *["--ingest"] * ingest, *_with_url(url)], time.monotonic())


def status(
    line: Annotated[bool, typer.Option("--line", help="One line, for a status bar. It always exits 0.")] = False,
    url: Url = None,
) -> None:
    """Say whether the server answers, and how many facts are fresh, stale and disputed. Exits 1 if it does not.

    Example: cairn status --line
    """
    from cairn.client import teams
    from cairn.client.quick import name_of
    from cairn.harness import joining
    from cairn.harness.hooks import state
    from cairn.harness.hooks.place import Place
    from cairn.harness.hooks.running import cause_of
    from cairn.harness.hooks.status import count

    if line:
        from cairn.harness.hooks.running import answer

        answer("status", _with_url(url), time.monotonic())
    place = Place(Path.cwd(), url, time.monotonic() + _STATUS_SECONDS)
    say(f"Project  {place.project or 'none, so only shared memory'}")
    if team := teams.membership(place.folder):
        say(f"Team     {joining.described(team)}")
    if invitation := joining.invitation(place.folder):
        say(f"Team     {invitation}")
    say(f"Hooks    {'off here; `cairn on` brings them back' if state.is_off(place.folder) else 'on, where installed'}")
    if failures := state.failures():
        say(f"         {counted(len(failures), 'failure')} in the last day; `cairn doctor` shows them")
    try:
        stats = place.unchecked({"kind": "stats"})
        counts = count(place, stats["position"])
    except CairnError as error:
        is_refused = isinstance(error, Rejected) and error.code in ("unauthorized", "forbidden")
        say("Server   ", ("refused" if is_refused else "unreachable", "red"), f". {cause_of(error)}")
        raise typer.Exit(1) from None
    say("Server   ", ("up", "green"), f": {name_of(place.target)}")
    say(f"Facts    {', '.join(f'{number:,} {name}' for name, number in counts.items())}")
    say(f"Notes    {stats['notes']:,}")


def off() -> None:
    """Silence the hooks in this repository and its worktrees. MCP tools and commands go on working."""
    from cairn.harness.hooks import state

    state.turn_off(Path.cwd())
    say(f"Hooks are off in {root_of(Path.cwd())}. `cairn on` brings them back.")


def on() -> None:
    """Let the hooks speak again in this repository."""
    from cairn.harness.hooks import state

    state.turn_on(Path.cwd())
    say(f"Hooks are on in {root_of(Path.cwd())}.")
