"""Get a model ready in the background, and say why while it is not."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from cairn.indexer import hub
from cairn.indexer.hub import ModelError

logger = logging.getLogger(__name__)

M = TypeVar("M")

_POLL_SECONDS = 1
_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 600


class Loading(Generic[M]):
    def __init__(self, name: str, load: Callable[[Path], M]) -> None:
        self.name = name
        self.model: M | None = None
        self.state = f"The model {name} is loading."
        self.has_failed = False
        # Set once there is nothing brief left to wait for: it is loaded, has failed, or must be fetched.
        self.settled = threading.Event()
        self._load = load
        self._tried: Path | None = None
        self._stopped = threading.Event()
        self._in_native_code = threading.Lock()
        # A download may hang, and must not keep the process alive.
        threading.Thread(target=self._keep_trying, name="model", daemon=True).start()

    def _fetch(self, *, again: bool = False) -> Path:
        if not self.has_failed:
            self.state = f"The model {self.name} is being fetched."
            logger.info("Fetching the model %s", self.name)
        self.settled.set()
        return hub.fetch(self.name, again=again)

    def _attempt(self) -> None:
        self._tried = None
        self._tried = folder = hub.on_disk(self.name) or self._fetch()
        try:
            self._load_from(folder)
        except ModelError:
            if not hub.is_damaged(self.name, folder):
                raise
            self._load_from(self._fetch(again=True))

    def _load_from(self, folder: Path) -> None:
        with self._in_native_code:
            if not self._stopped.is_set():
                self.model = self._load(folder)
                self.state, self.has_failed = self.name, False
                logger.info("Loaded the model %s", self.name)

    def _keep_trying(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while self.model is None and not self._stopped.is_set():
            try:
                self._attempt()
            except Exception as error:
                cause = str(error) if isinstance(error, ModelError) else f"Cannot load the model {self.name}: {error}."
                if cause != self.state:
                    logger.warning("%s", cause, exc_info=not isinstance(error, ModelError))
                self.state, self.has_failed = cause, True
            self.settled.set()
            if self.model is None:
                self._pause(pause)
                pause = min(2 * pause, _LONGEST_RETRY_SECONDS)

    def _pause(self, seconds: float) -> None:
        """Ends early when the model arrives by another way, such as `cairn init`."""
        deadline = time.monotonic() + seconds
        while not self._stopped.wait(_POLL_SECONDS) and time.monotonic() < deadline:
            with suppress(ModelError, OSError):
                if self._tried is None and hub.on_disk(self.name):
                    return

    def stop(self) -> None:
        """Waits for a load that is under way: the interpreter would crash if it exited meanwhile."""
        self._stopped.set()
        with self._in_native_code:
            self.settled.set()
