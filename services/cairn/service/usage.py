"""How much each token is used: the rate limit, and the time of its last use."""

import asyncio
import logging
import time

from cairn.client.frames import Op
from cairn.contract.errors import RETRY_AFTER_SECONDS, Rejected
from cairn.service.link import Link

logger = logging.getLogger(__name__)

# A token that has rested may spend this many seconds' allowance at once.
_BURST_SECONDS = 10
_USE_KEPT_EVERY_SECONDS = 60


class Usage:
    """Each process counts by itself."""

    def __init__(self, link: Link, per_second: int) -> None:
        self._link, self._per_second = link, per_second
        # When each token's allowance will be whole again.
        self._rested_at: dict[str, float] = {}
        self._tell_at: dict[str, float] = {}
        self._telling: set[asyncio.Task[None]] = set()

    def spend(self, token: str) -> None:
        """Raises `rate-limited`."""
        now = time.monotonic()
        if self._per_second:
            rested_at = max(self._rested_at.get(token, now), now) + 1 / self._per_second
            if rested_at - now > _BURST_SECONDS:
                message = f"This token is over its limit of {self._per_second:,} requests a second (CAIRN_RATE_LIMIT)."
                raise Rejected("rate-limited", message, retryAfterSeconds=RETRY_AFTER_SECONDS)
            self._rested_at[token] = rested_at
        if now >= self._tell_at.get(token, now):
            self._tell_at[token] = now + _USE_KEPT_EVERY_SECONDS
            self._telling.add(task := asyncio.create_task(self._tell(token)))
            task.add_done_callback(self._telling.discard)

    async def _tell(self, token: str) -> None:
        try:
            await self._link.ask(Op.CONTROL, (None, {"kind": "used", "token": token}))
        except Rejected as rejection:
            logger.warning("The last use of %s was not recorded. %s.", token, rejection.remedy["cause"])

    def close(self) -> None:
        for task in self._telling:
            task.cancel()
