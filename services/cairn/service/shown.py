"""Tell the writer which sessions were shown, and used, which ids, without making any read wait."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress

from cairn.client.frames import Op
from cairn.contract.errors import Rejected
from cairn.contract.limits import SHOWN_PENDING_MAX
from cairn.memory.tiers.promoting import Use
from cairn.service.link import Link

_GATHER_SECONDS = 0.05
_RETRY_SECONDS = 1.0
_SEND_SECONDS = 5.0


class ShownQueue:
    def __init__(self, link: Link) -> None:
        self._link = link
        # An id, a session, and whether it was used or only shown.
        self._pending: dict[str, set[tuple[str, str, bool]]] = defaultdict(set)
        self._lost: Counter[str] = Counter()
        self._sender: asyncio.Task[None] | None = None

    def add(self, workspace: str, shown: list[Use], used: list[Use]) -> None:
        if not (count := len(shown) + len(used)):
            return
        pending = self._pending[workspace]
        if len(pending) + count > SHOWN_PENDING_MAX:
            self._lost[workspace] += count
        else:
            pending.update([(*pair, False) for pair in shown], [(*pair, True) for pair in used])
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_until_empty())

    async def _send_until_empty(self) -> None:
        pause = _GATHER_SECONDS
        while self._pending:
            await asyncio.sleep(pause)
            pause = _GATHER_SECONDS if await self.flush() else _RETRY_SECONDS

    async def flush(self) -> bool:
        """What the writer does not take stays queued."""
        for workspace in list(self._pending):
            taken, lost = list(self._pending.get(workspace, ())), self._lost[workspace]
            shown, used = ([each[:2] for each in taken if each[2] is is_use] for is_use in (False, True))
            try:
                await self._link.ask(Op.SHOWN, (workspace, shown, lost, used), _SEND_SECONDS)
            except Rejected:
                return False
            self._lost[workspace] = max(self._lost[workspace] - lost, 0)
            self._pending[workspace].difference_update(taken)
            if not self._pending[workspace] and not self._lost[workspace]:
                del self._pending[workspace]
        return True

    async def close(self) -> None:
        if self._sender:
            self._sender.cancel()
            with suppress(asyncio.CancelledError):
                await self._sender
        await self.flush()
