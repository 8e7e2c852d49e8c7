"""Work that follows the log a step at a time, outlives its failures, and stores what it makes through the writer."""

import asyncio
import logging
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import orjson

from cairn.client.frames import Op
from cairn.contract.errors import CairnError, Rejected, without_advice
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.service.tuning import release_memory

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 1.0


class Stepping(ABC):
    verb: ClassVar[str]

    def __init__(self, workspace: str, readers: Readers, writer: Link) -> None:
        self._workspace, self._readers, self._writer = workspace, readers, writer
        # Why the last step failed, until one succeeds.
        self.problem: str | None = None
        # How many items it failed on and went past.
        self.skipped = 0
        self.is_working = False

    @abstractmethod
    async def _step(self) -> bool:
        """Returns whether there was anything to do."""

    def _stalled(self) -> None:
        self.is_working = False

    async def _tell_writer(self, op: Op, *made: Any) -> None:
        answer = await self._writer.ask(op, (self._workspace, *made))
        if answer.status != 200:
            raise Rejected.from_response(orjson.loads(answer.body))

    def _report(self, error: Exception) -> None:
        # Another kind of error may quote the stored text that it stumbled over.
        cause = without_advice(error) if isinstance(error, CairnError | OSError) else type(error).__name__
        problem = f"Cannot {self.verb}: {cause.rstrip('.')}."
        if problem != self.problem:
            fields = {"workspace": self._workspace}
            logger.warning("%s", problem, exc_info=not isinstance(error, CairnError), extra={"fields": fields})
        self.problem = problem

    async def run(self) -> None:
        was_busy = False
        while True:
            try:
                had_been_busy = was_busy
                was_busy, self.problem = await self._step(), None
            except Exception as error:
                # The indexer is about to drop the work of a workspace that was deleted.
                if self._readers.has(self._workspace):
                    self._report(error)
                self._stalled()
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                if had_been_busy and not was_busy:
                    release_memory()
                await asyncio.sleep(0 if was_busy else _POLL_SECONDS)
