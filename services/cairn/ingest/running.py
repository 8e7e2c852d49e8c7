"""Run a source from its cursors on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from cairn.client.client import Client
from cairn.client.target import Remote
from cairn.contract.errors import CairnError
from cairn.ingest import cleaning
from cairn.ingest.batches import Step, steps_of
from cairn.ingest.feeds import Feed, Summary
from cairn.ingest.sending import Sender
from cairn.ingest.source import Cursors, Expected, Item, Piece, Problem
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.contract.sources import KnownSource

Progress = Callable[[Piece | Expected], None]
WITHHELD = "Conversations go to the team's server only if you opt in: cairn join --transcripts"


def is_withheld(client: Client, feed: Feed) -> bool:
    return feed.source.reads_transcripts and isinstance(client.target, Remote) and not client.target.takes_transcripts


def _cursors(client: Client, summary: Summary) -> Cursors:
    page = client.cursors(summary.source, summary.place)
    cursors = page["cursors"]
    while "nextCursor" in page:
        page = client.cursors(summary.source, summary.place, cursor=page["nextCursor"])
        cursors |= page["cursors"]
    return cursors


def _items(feed: Feed, cursors: Cursors, summary: Summary) -> Iterator[Item]:
    """A source that fails ends its own run only, and what it yielded before is kept."""
    try:
        yield from feed.source.read(cursors)
    except (CairnError, OSError) as error:
        summary.error = cleaning.line(str(error))
    except Exception as error:
        summary.error = cleaning.line(f"The source met a bug: {error!r}")


def _read(feed: Feed, cursors: Cursors, summary: Summary, progress: Progress) -> Iterator[list[Step]]:
    for item in _items(feed, cursors, summary):
        steps, problems = steps_of(item, feed.is_project_fixed) if isinstance(item, Piece) else ([], [])
        if isinstance(item, Problem):
            problems.append(item)
        else:
            progress(item)
        summary.problems += [Problem(cleaning.line(name), cleaning.line(cause), bad) for name, cause, bad in problems]
        if steps:
            yield steps


def _outcome(summary: Summary) -> dict[str, Any]:
    if summary.error:
        return {"ok": False, "message": summary.error}
    failures = summary.failures
    first = failures and cleaning.line(f"{len(failures):,} not read, such as {failures[0].name}: {failures[0].cause}")
    return {"ok": True, "message": first or None}


def _known(client: Client, feed: Feed) -> KnownSource | None:
    named = (feed.name, feed.source.place, feed.project)
    return next(
        (each for each in known_sources(client) if (each["source"], each["place"], each["project"]) == named), None
    )


def run(client: Client, feed: Feed, progress: Progress) -> Summary:
    """The client is that of the feed's project. Raises only if the server does."""
    summary = Summary(feed.name, feed.source.place, feed.project)
    if is_withheld(client, feed):
        summary.error = WITHHELD
        return summary
    with closing(Sender(client, feed, summary)) as sender:
        for steps in _read(feed, _cursors(client, summary), summary, progress):
            sender.add(steps)
        sender.finish()
        # A mistyped name is not worth remembering.
        if not summary.error or summary.counts or _known(client, feed):
            sender.report(_outcome(summary))
    return summary


def _has_store(client: Client) -> bool:
    return not isinstance(client.target, StorePaths) or client.target.main.exists()


def options_of(client: Client, feed: Feed) -> dict[str, str]:
    """Those of its last run. It creates no store."""
    known = _known(client, feed) if _has_store(client) else None
    return known["options"] if known else {}


def rehearse(client: Client, feed: Feed, progress: Progress) -> Summary:
    """A dry run, which does not even create a store."""
    planned: dict[str, tuple[int, int]] = {}
    summary = Summary(feed.name, feed.source.place, feed.project)
    if is_withheld(client, feed):
        summary.error = WITHHELD
        return summary
    for steps in _read(feed, _cursors(client, summary) if _has_store(client) else {}, summary, progress):
        fields, name = [step.field for step in steps], cleaning.line(steps[0].piece.name)
        notes, ended = planned.get(name, (0, 0))
        planned[name] = (notes + fields.count("notes"), ended + fields.count("ended"))
    summary.planned = [(name, *counts) for name, counts in planned.items() if any(counts)]
    return summary


def known_sources(client: Client) -> Iterator[KnownSource]:
    page = client.sources()
    yield from page["sources"]
    while "nextCursor" in page:
        page = client.sources(cursor=page["nextCursor"])
        yield from page["sources"]
