"""Commands that learn from files, git, GitHub and agents' logs."""

from pathlib import Path
from typing import Annotated

import typer

from cairn.cli import render_sources
from cairn.cli.options import Encoding, Json, Project, Session, client_for
from cairn.cli.output import say, say_json
from cairn.contract.errors import CairnError
from cairn.contract.names import ALL_PROJECTS
from cairn.contract.times import format_time, parse_time

Into = Annotated[str | None, typer.Option(help="Store in this project; * shares. The default is the source's own.")]
Since = Annotated[str | None, typer.Option(help="Only from this date or time on.")]
Okf = Annotated[bool, typer.Option("--okf", help="The folder is an Open Knowledge Format bundle.")]
Watch = Annotated[bool, typer.Option("--watch", help="Keep running, and read each change.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be read, and store nothing.")]


def _time(since: str | None) -> str | None:
    try:
        return since and format_time(parse_time(since))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--since") from None


def _refuse_both(watch: bool, dry_run: bool) -> None:
    if watch and dry_run:
        raise typer.BadParameter("choose one.", param_hint="--watch, --dry-run")


def ingest(
    source: Annotated[
        str,
        typer.Argument(
            help="markdown, obsidian, git-history, github, cicd, claude-sessions, codex-sessions, cursor-sessions, "
            "or one that a plugin adds."
        ),
    ],
    path: Annotated[Path | None, typer.Option(help="A folder or a file. The default is this repository.")] = None,
    repo: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="On GitHub. The default is this one.")] = None,
    since: Since = None,
    okf: Okf = False,
    encoding: Encoding = None,
    watch: Watch = False,
    dry_run: DryRun = False,
    project: Into = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Read one source into notes. Again, it reads only what has changed. Exits 1 if something could not be read.

    Example: cairn ingest markdown --path docs
    """
    from cairn.cli import feeding
    from cairn.ingest.feeds import Feed

    _refuse_both(watch, dry_run)
    options = feeding.options_here(path, repo=repo, since=_time(since), okf=okf, encoding=encoding)
    feeds: list[feeding.Planned] = [Feed.of(source, options, feeding.named_project(project))]
    run = feeding.Feeding.begin(session, dry_run, as_json)
    raise typer.Exit(run.watch(feeds) if watch else run.once(feeds))


def sync(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="The default is this repository.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Refresh every source that was read before.")] = False,
    since: Since = None,
    okf: Okf = False,
    watch: Watch = False,
    dry_run: DryRun = False,
    project: Into = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Read a folder with the sources that fit it, and remember them.

    Example: cairn sync . --watch
    """
    from cairn.cli import feeding

    _refuse_both(watch, dry_run)
    if every and (folder or since or okf):
        raise typer.BadParameter("each source keeps its own folder and options.", param_hint="--all")
    if every:
        with client_for(False, project or ALL_PROJECTS) as client:
            feeds = feeding.remembered(client)
    else:
        feeds = feeding.fitting(folder or feeding.options_here(None).folder, project, since=_time(since), okf=okf)
    if not (feeds or as_json):
        return render_sources.sources([])
    run = feeding.Feeding.begin(session, dry_run, as_json)
    raise typer.Exit(run.watch(feeds) if watch else run.once(feeds))


def sources(
    remove: Annotated[
        str | None, typer.Option(metavar="PLACE", help="Stop refreshing this place. Its notes stay.")
    ] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List what has been ingested, in every project, each with its last success.

    Example: cairn sources
    """
    from cairn.ingest.running import known_sources

    with client_for(as_json, project or ALL_PROJECTS) as client:
        known = list(known_sources(client))
        if remove is not None:
            known = [each for each in known if each["place"] in (remove, str(Path(remove).expanduser().resolve()))]
            if not known:
                raise CairnError(f"No source reads {remove}. `cairn sources` lists their places.")
            for each in known:
                client.ingest(each["source"], each["place"], project=each["project"] or ALL_PROJECTS, remove=True)
    if as_json:
        say_json({"kind": "sources", "sources": known})
    elif remove is None:
        render_sources.sources(known)
    else:
        say(f"Removed {', '.join(each['source'] for each in known)} for {known[0]['place']}. The notes stay.")
