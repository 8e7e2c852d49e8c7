"""Run a web application under gunicorn."""

import logging
import os
import shutil
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from starlette.types import ASGIApp
from uvicorn_worker import UvicornWorker

from cairn.service.sockets import KEEP_ALIVE_SECONDS, UVICORN_OPTIONS
from cairn.service.tally import workers_folder
from cairn.service.tuning import collect_often, release_memory, tune


class _Logger(Logger):  # type: ignore[misc]
    """gunicorn's and uvicorn's lines, in the form of ours."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers = list(logging.root.handlers)


class Worker(UvicornWorker):  # type: ignore[misc]
    CONFIG_KWARGS = UvicornWorker.CONFIG_KWARGS | UVICORN_OPTIONS

    def run(self) -> None:
        collect_often()
        super().run()

    async def callback_notify(self) -> None:
        """Every 15 seconds."""
        # uvicorn's worker would serve for ever after its master was killed, and keep the port.
        if os.getppid() != self.ppid:
            signal.raise_signal(signal.SIGTERM)
        release_memory()
        await super().callback_notify()


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, factory: Callable[[], ASGIApp], options: dict[str, Any]) -> None:
        # Called in each worker: a SQLite connection must never cross a fork.
        self.load = factory
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)


def run_workers(factory: Callable[[], ASGIApp], bind: list[str], workers: int) -> None:
    options = {
        "bind": bind,
        "workers": workers,
        "worker_class": f"{__name__}.{Worker.__name__}",
        "keepalive": KEEP_ALIVE_SECONDS,
        "control_socket_disable": True,
        "logger_class": _Logger,
        "umask": 0o077,
    }
    folder, master = Path(tempfile.mkdtemp(prefix="cairn-metrics-")), os.getpid()
    workers_folder.set(folder)
    tune()
    try:
        _Application(factory, options).run()
    finally:
        # A worker leaves through here too.
        if os.getpid() == master:
            shutil.rmtree(folder, ignore_errors=True)
