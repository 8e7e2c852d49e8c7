"""Run feeds for the commands that ingest, once or at every change, and tell what happened."""

from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from cairn.checkout.connection import connect
from cairn.checkout.project import repository_root
from cairn.cli import render_sources
from cairn.cli.output import counted, say_json, warn
from cairn.cli.progress import Progress
from cairn.client.client import Client, random_name
from cairn.client.target import find_target, variable
from cairn.contract.errors import CairnError, without_advice
from cairn.contract.names import ALL_PROJECTS
from cairn.ingest import cleaning, confining, registry, running
from cairn.ingest.feeds import Feed, Summary
from cairn.ingest.source import Options, SourceError
from cairn.store.paths import StorePaths

# A feed, or the summary of one that could not even begin.
Planned = Feed | Summary

# A server that is being restarted, or is busy with another's bulk load, should not end a long run.
_RETRY_SECONDS = 20


def options_here(path: Path | None, **more: object) -> Options:
    here = Path.cwd()
    return Options(repository_root(here) or here, path and path.expanduser().resolve(), **more)  # type: ignore[arg-type]


def named_project(project: str | None) -> str | None:
    return project or variable("CAIRN_PROJECT")


def _allowed(client: Client, planned: list[Planned]) -> list[Planned]:
    """For sources that the user did not name, so that leaving one out is no failure."""
    withheld = [feed for feed in planned if isinstance(feed, Feed) and running.is_withheld(client, feed)]
    if withheld:
        warn(running.WITHHELD)
    return [feed for feed in planned if feed not in withheld]


def fitting(path: Path, project: str | None, **wishes: object) -> list[Planned]:
    """Each source that suits the folder, with those of the wishes that it understands, and its earlier ones."""
    if not (folder := path.expanduser().resolve()).exists():
        raise SourceError(f"{folder} does not exist.")
    names, broken = registry.fitting(folder)
    for error in broken:
        warn(str(error))
    if not names:
        raise SourceError(f"No source fits {folder}. Name one with `cairn ingest`: {', '.join(registry.names())}.")
    planned: list[Planned] = []
    with connect(project=ALL_PROJECTS) as client:
        for name in names:
            taken = {option: wish for option, wish in wishes.items() if option in registry.load(name).takes}
            feed = Feed.of(name, options_here(folder, **taken), named_project(project))
            planned.append(feed.keeping(running.options_of(client, feed)))
        return _allowed(client, planned)


def remembered(client: Client) -> list[Planned]:
    planned: list[Planned] = []
    others = 0
    for known in running.known_sources(client):
        if not confining.may_refresh(client.target, known, Path.cwd()):
            others += 1
            continue
        try:
            planned.append(Feed.again(known["source"], known["project"], known["options"]))
        except CairnError as error:
            advice = f"`cairn sources --remove {known['place']}` stops refreshing it."
            planned.append(Summary(known["source"], known["place"], known["project"], error=f"{error} {advice}"))
    if others:
        warn(f"Left out: {counted(others, 'source')} of the team's, outside this checkout. Name one to read it.")
    return _allowed(client, planned)


class Feeding(NamedTuple):
    session: str
    is_dry: bool = False
    as_json: bool = False

    @classmethod
    def begin(cls, session: str | None = None, is_dry: bool = False, as_json: bool = False) -> "Feeding":
        return cls(session or variable("CAIRN_SESSION") or random_name("ingest", 4), is_dry, as_json)

    def _run(self, feed: Planned) -> Summary:
        project = feed.project or ALL_PROJECTS
        with connect(project=project, session=self.session, agent="cli", retry_seconds=_RETRY_SECONDS) as client:
            if isinstance(feed, Feed):
                with closing(Progress(feed.name)) as progress:
                    return (running.rehearse if self.is_dry else running.run)(client, feed, progress)
            if not self.is_dry:
                client.ingest(feed.source, feed.place, outcome={"ok": False, "message": cleaning.line(str(feed.error))})
            return feed

    def _print_json(self, summaries: list[Summary]) -> None:
        runs = [summary.as_json() for summary in summaries]
        say_json({"kind": "synced", "session": self.session, "dryRun": self.is_dry, "runs": runs})

    def once(self, feeds: list[Planned]) -> int:
        """Returns the exit status."""
        summaries = []
        for feed in feeds:
            summaries.append(self._run(feed))
            if not self.as_json:
                render_sources.summary(summaries[-1])
        if self.as_json:
            self._print_json(summaries)
        elif any(summary.has_changed for summary in summaries):
            render_sources.undo_hint(self.session)
        return max((2 if summary.error else bool(summary.failures) for summary in summaries), default=0)

    def watch(self, planned: list[Planned]) -> int:
        """Until it is interrupted. After the first round it tells only what is new."""
        from cairn.ingest.watching import due

        feeds = [feed for feed in planned if isinstance(feed, Feed)]
        if len(feeds) < len(planned):
            self.once([feed for feed in planned if not isinstance(feed, Feed)])
        target = find_target()
        told: dict[Feed, object] = {}
        with suppress(KeyboardInterrupt):
            for ready in due(feeds, target.main if isinstance(target, StorePaths) else None):
                is_first = not told
                for feed in ready:
                    told[feed] = self._tell_news(feed, told.get(feed))
                if is_first:
                    warn("Watching for changes. Ctrl-C stops.")
        return 0

    def _tell_news(self, feed: Feed, told: object) -> object:
        try:
            summary = self._run(feed)
        except CairnError as error:
            summary = Summary(feed.name, feed.source.place, feed.project, error=without_advice(error))
        if summary.has_changed or (summary.error, summary.failures) != told:
            self._print_json([summary]) if self.as_json else render_sources.summary(summary)
        return summary.error, summary.failures
