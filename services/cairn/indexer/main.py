"""The indexer as a process of its own."""

import logging
import signal

from cairn.indexer.server import Indexer
from cairn.service.settings import Settings
from cairn.service.tuning import tune
from cairn.store.filesystem import prepare_home
from cairn.store.lock import indexer_lock
from cairn.store.paths import StorePaths

logger = logging.getLogger(__name__)


def serve_indexer(paths: StorePaths, settings: Settings) -> None:
    tune()
    prepare_home(paths)
    with indexer_lock(paths):
        indexer = Indexer(paths, settings)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: indexer.stop())
        indexer.run(ready=lambda: logger.info("Indexing %s", paths.main))
