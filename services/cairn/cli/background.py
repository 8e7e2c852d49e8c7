"""What hooks leave to a detached process: `python -m cairn.cli.background JOB`, in the folder of the conversation."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.connection import CheckoutClient, connect
from cairn.contract.errors import CairnError
from cairn.contract.names import ALL_PROJECTS, repository_entity
from cairn.harness.hooks import state
from cairn.harness.hooks.running import cause_of

if TYPE_CHECKING:
    from cairn.ingest.feeds import Feed

_TURN_SECONDS = 600
_COUNT_SECONDS = 60
_CONVERSATION_SECONDS = 86_400


@contextmanager
def _turn(job: str, seconds: float) -> Iterator[bool]:
    """Whether it came in time. SQLite's lock works on every platform, and ends with its process."""
    import apsw

    path = state.folder() / f"lock-{job}"
    path.touch(0o600)
    db = apsw.Connection(str(path))
    try:
        db.set_busy_timeout(int(seconds * 1000))
        try:
            db.execute("BEGIN EXCLUSIVE")
        except apsw.BusyError:
            yield False
        else:
            yield True
    finally:
        db.close()


def _start() -> None:
    with connect(project=ALL_PROJECTS) as client:
        client.stats()


def _count() -> None:
    from cairn.harness.hooks.place import Place
    from cairn.harness.hooks.status import count

    place = Place(Path.cwd(), None, time.monotonic() + _COUNT_SECONDS, wakes=False)
    count(place, place.unchecked({"kind": "stats"})["position"])


def _has_learnt(client: CheckoutClient) -> bool:
    from cairn.contract.times import format_time, now_ms
    from cairn.ingest.learning.planning import PROVENANCE

    if not client.project:
        return False
    # With a time, so that it is no use of the facts.
    query = {"kind": "entity", "entity": repository_entity(client.project)}
    found = client.unchecked({"kind": "recall", "query": query, "validAt": format_time(now_ms()), "limit": 2000})
    facts = (belief["current"] for belief in found.get("beliefs", ()))
    return any(PROVENANCE.items() <= fact["provenance"].items() for fact in facts)


def _refresh() -> None:
    """Only what the user has set up: the sources that were read for this repository, and `learn` if it was run."""
    from cairn.client.client import random_name
    from cairn.ingest import confining, running
    from cairn.ingest.feeds import Feed
    from cairn.ingest.learning.running import learn

    state.prune()
    with connect(session=random_name("refresh", 4), agent="hook") as client:
        queued = _queued().names()
        for known in list(running.known_sources(client)):
            source, place, project = known["source"], known["place"], known["project"]
            # Another clone's folder is not this conversation's to read, and a teammate's is not on this machine.
            is_here = Path(place).is_relative_to(client.root) if os.path.isabs(place) else project is not None
            if state.digest(place) in queued:
                # Or `cairn sources` would list every conversation for ever. Its notes stay.
                if _is_over(place):
                    client.ingest(source, place, project=project or ALL_PROJECTS, remove=True)
            elif is_here and project in (client.project, None):
                with _recording(f"refresh of {source}"):
                    if confining.may_refresh(client.target, known, client.root):
                        _run(Feed.again(source, project, known["options"]), client.session)
        if _has_learnt(client):
            learn(client)


def _run(feed: Feed, session: str) -> None:
    from cairn.ingest import running

    with connect(project=feed.project or ALL_PROJECTS, session=session, agent="hook") as client:
        if running.is_withheld(client, feed):
            return
        if error := running.run(client, feed, lambda _: None).error:
            raise CairnError(error)


def _ingest(source: str, transcript: str) -> None:
    from cairn.cli.feeding import named_project, options_here
    from cairn.client.client import random_name
    from cairn.client.target import find_target
    from cairn.ingest.confining import began_here
    from cairn.ingest.feeds import Feed

    feed = Feed.of(source, options_here(Path(transcript)), named_project(None))
    if not began_here(find_target(), feed, Path.cwd()):
        return
    _queued().take(state.digest(feed.source.place))
    _run(feed, random_name("ingest", 4))


def _queued() -> state.Claims:
    return state.Claims(state.file_for("transcripts"))


def _is_over(transcript: str) -> bool:
    return not os.path.exists(transcript) or time.time() - os.path.getmtime(transcript) > _CONVERSATION_SECONDS


@contextmanager
def _recording(job: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        from cairn.contract.secrets import redact

        state.record_failure(job, redact(cause_of(error)))


def main(job: str, *arguments: str) -> None:
    jobs: dict[str, Callable[..., None]] = {"start": _start, "count": _count, "refresh": _refresh, "ingest": _ingest}
    with _recording(job), _turn(job, _TURN_SECONDS) as has_turn:
        if not has_turn:
            raise CairnError(f"An earlier one was still running after {_TURN_SECONDS} s.")
        jobs[job](*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
