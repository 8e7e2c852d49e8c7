"""Say when a feed should run again."""

import time
from collections.abc import Iterator
from pathlib import Path

import watchfiles

from cairn.ingest.feeds import Feed

# For a source with no files.
_POLL_SECONDS = 60
# Changes are gathered until there has been none for a step, but no longer than the debounce.
_STEP_MS, _DEBOUNCE_MS, _TICK_MS = 40, 300, 250
_UNWATCHED = frozenset({".cairn", "node_modules", ".venv", "__pycache__"})


def _concerns(root: Path, changed: Path) -> bool:
    if not changed.is_relative_to(root):
        return False
    parts = changed.relative_to(root).parts
    return _UNWATCHED.isdisjoint(parts) and ".git" not in parts


def due(feeds: list[Feed], store: Path | None) -> Iterator[list[Feed]]:
    """For ever; all of them first, once the watch has begun, so that no change falls between a run and the watch."""
    roots = [[path.resolve() for path in feed.source.watched] for feed in feeds]
    # An editor replaces a file, and a watch on the file itself would stay with the old one.
    folders = {root if root.is_dir() else root.parent for own in roots for root in own}
    watched = [folder for folder in folders if folder.is_dir()]
    ticks = (
        watchfiles.watch(
            *watched,
            watch_filter=lambda _, path: not (store and path.startswith(str(store))),
            step=_STEP_MS,
            debounce=_DEBOUNCE_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        if watched
        else _ticks()
    )
    polled_at = None
    for changes in ticks:
        paths = [Path(path) for _, path in changes]
        is_first = polled_at is None
        if is_polled := polled_at is None or time.monotonic() - polled_at > _POLL_SECONDS:
            polled_at = time.monotonic()
        if ready := [
            feed
            for feed, own in zip(feeds, roots, strict=True)
            if is_first or (is_polled and not own) or any(_concerns(root, path) for root in own for path in paths)
        ]:
            yield ready


def _ticks() -> Iterator[set[tuple[watchfiles.Change, str]]]:
    while True:
        yield set()
        time.sleep(1)
