"""What the other roles ask of the indexer."""

from typing import Any, NamedTuple

import orjson

from cairn.client.frames import Op
from cairn.contract.errors import Rejected
from cairn.service.link import Link
from cairn.store.paths import StorePaths

SEMANTIC_OFF = "Models are switched off by CAIRN_SEMANTIC."
# Each longer than the indexer waits for a model that is loading.
_SECONDS = {Op.PING: 5.0, Op.COMPARE: 10.0, Op.RERANK: 30.0}


class IndexerState(NamedTuple):
    is_on: bool
    message: str
    ok: bool = True
    is_optional: bool = True  # whether Cairn is healthy even so
    model: str | None = None
    embedded: int | None = None  # how many passages, from the first


class NoModel(Exception):
    """The message says why, as a sentence."""


class IndexerLink:
    def __init__(self, paths: StorePaths, is_on: bool) -> None:
        self.is_on = is_on
        self._link = Link(paths.indexer_socket, "indexer")

    async def ask(self, op: Op, *arguments: Any) -> bytes:
        if not self.is_on and op != Op.PING:
            raise NoModel(SEMANTIC_OFF)
        try:
            answer = await self._link.ask(op, arguments, _SECONDS[op])
        except Rejected as rejection:
            raise NoModel(f"{rejection.remedy['cause']}.") from None
        if answer.status != 200:
            raise NoModel(answer.body.decode())
        return answer.body

    async def state(self, workspace: str) -> IndexerState:
        try:
            return IndexerState(**orjson.loads(await self.ask(Op.PING, workspace)))
        except NoModel as missing:
            # With no models, all that waits for it is the mining of lessons.
            return IndexerState(self.is_on, str(missing), ok=False, is_optional=not self.is_on)

    def close(self) -> None:
        self._link.close()
