"""The writer as a process of its own."""

import logging
import signal

from cairn.client.launcher import take_over
from cairn.store.lock import Role
from cairn.store.paths import StorePaths
from cairn.writer.server import Writer

log = logging.getLogger(__name__)


def serve_writer(paths: StorePaths) -> None:
    with take_over(paths, Role.WRITER):
        writer = Writer(paths)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: writer.stop())
        writer.run(ready=lambda: log.info("Writing %s", paths.main))
