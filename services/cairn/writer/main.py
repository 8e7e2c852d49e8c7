"""The writer as a process of its own."""

import logging
import signal

from cairn.client.launcher import take_over
from cairn.service.settings import Settings
from cairn.store.lock import Role
from cairn.store.paths import StorePaths
from cairn.writer.server import Writer

logger = logging.getLogger(__name__)


def print_sign_in(code: str | None, url: str) -> None:
    """To standard output, and not as a log record, which may be shipped elsewhere."""
    if code:
        print(f"This server has no administrator yet. Sign in once, within a day: {url}/#sign-in={code}", flush=True)


def serve_writer(paths: StorePaths, settings: Settings) -> None:
    with take_over(paths, Role.WRITER):
        writer = Writer(paths)
        if settings.tokens_required:
            print_sign_in(writer.first_sign_in(), settings.public_url())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: writer.stop())
        writer.run(ready=lambda: logger.info("Writing %s", paths.main))
