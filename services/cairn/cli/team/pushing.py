"""`cairn push`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cairn.checkout.project import find_project, git_project
from cairn.cli.options import Session
from cairn.cli.output import counted, say, say_json, warn
from cairn.client import teams
from cairn.client.client import Client, random_name
from cairn.client.target import Remote, find_target, local_store, project_home, variable
from cairn.contract.errors import CairnError, StoreError, without_advice
from cairn.contract.names import ALL_PROJECTS
from cairn.contract.times import now_ms
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.harness.pushing import Report
    from cairn.memory.pushing.choosing import Choice
    from cairn.store.database import Database

_RETRY_SECONDS = 20
_LISTED_MAX = 20


def _server() -> Remote:
    """A variable that names a store says where the push comes from."""
    if isinstance(found := find_target(), Remote):
        return found
    if team := teams.membership():
        return Remote.of(team)
    raise CairnError("This repository has joined no server. First: cairn join URL")


def _open(paths: StorePaths) -> Database:
    from cairn.store import database

    if not paths.main.exists():
        raise CairnError(f"There is no store at {paths.main}, so nothing to push.")
    try:
        return database.open_reader(paths.main)
    except StoreError:
        with Client(paths) as client:  # its writer brings an older format up to date
            client.stats()
        return database.open_reader(paths.main)


def _notices(report: Report, choice: Choice) -> list[str]:
    notices = []
    if report.aged:
        names = ", ".join(report.aged[:_LISTED_MAX]) + (", ..." if report.aged[_LISTED_MAX:] else "")
        notices.append(f"Stale here, but aged from their arrival there, so check them: {names}")
    if choice.transcripts_left:
        left = counted(choice.transcripts_left, "note")
        notices.append(f"Not sent: {left} from conversations. To allow them: cairn join --transcripts")
    if choice.shared_left:
        notices.append(f"Not sent: other shared memory ({choice.shared_left:,}). --shared adds it.")
    return notices


def _render(report: Report, url: str, session: str, is_dry: bool) -> None:
    counts = report.counts
    if is_news := counts.total() > counts["same"]:
        added = ", ".join(counted(counts[f"{noun}s"], noun) for noun in ("fact", "note", "relation"))
        say(f"{'Would push' if is_dry else 'Pushed'} to {url}: {added} and {counted(counts['history'], 'past event')}.")
    else:
        say(f"Nothing new for {url}.")
    if counts["same"]:
        say(f"The team already has {counts['same']:,} more.")
    lines = {
        "Disputed": [f"{each['id']} with the team's {', '.join(each['disputes'])}" for each in report.disputes],
        "Left out": [f"{name}: the team's {other or 'purge of it'} stands" for name, other in report.kept.items()],
        "Refused": [f"{name}: {cause}" for name, cause in report.refused.items()],
    }
    for title, listed in lines.items():
        for line in listed[:_LISTED_MAX]:
            say((f"{title:<10}", "yellow"), line)
        if more := len(listed[_LISTED_MAX:]):
            say(f"{'':<10}and {more:,} more; --json lists all")
    if is_news and not is_dry:
        say(f"To take it back: cairn undo {session} --reason mistake")


def push(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen. Nothing is stored.")] = False,
    shared: Annotated[bool, typer.Option("--shared", help="Also all memory that belongs to no project.")] = False,
    session: Session = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Merge this project's memory on this machine into the team's. Clashes become disputes; a rerun sends what is new.

    Example: cairn push --dry-run
    """
    from cairn.harness import pushing
    from cairn.memory.pushing.choosing import Scope
    from cairn.memory.pushing.packing import Packing

    server, store, folder = _server(), local_store(), Path.cwd().resolve()
    named = variable("CAIRN_PROJECT")
    project = None if named == ALL_PROJECTS else named or find_project(folder)
    # All that a repository's own store holds was learnt in that repository.
    shared = shared or ((home := project_home(folder)) is not None and store == StorePaths.in_home(home))
    if not (project or shared):
        raise CairnError("This folder is no project. Name one in .cairn.toml, or push shared memory with --shared.")
    names = set(filter(None, (project, None if named else git_project(folder))))
    scope = Scope(names, shared, server.takes_transcripts)
    session, report = session or variable("CAIRN_SESSION") or random_name("push", 4), pushing.Report()
    client = Client(server, project=project, session=session, agent="cli", retry_seconds=_RETRY_SECONDS)
    with closing(_open(store)) as db, db, client:
        packing = Packing(db, scope, project, now_ms())
        try:
            pushing.push(client, packing, report, is_dry=dry_run)
        except CairnError as error:
            if dry_run or not report.counts.total():
                raise
            advice = f"What arrived stays, under the session {session}; `cairn push` goes on from there."
            raise CairnError(f"{without_advice(error).rstrip('.')}. {advice}") from None
    notices = _notices(report, packing.choice)
    if as_json:
        about = {"kind": "push-summary", "server": server.url, "project": project, "session": session}
        lists = {"disputes": report.disputes, "kept": report.kept, "refused": report.refused, "notices": notices}
        say_json({**about, "dryRun": dry_run, **{name: report.counts[name] for name in pushing.COUNTS}, **lists})
    else:
        _render(report, server.url, session, dry_run)
        for notice in notices:
            warn(notice)
    raise typer.Exit(1 if report.refused else 0)
