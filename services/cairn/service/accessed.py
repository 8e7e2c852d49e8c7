"""Tell the writer who asked what, without making any request wait. The door does the work, a batch at a time."""

import asyncio
import logging
import re
import secrets
from collections import defaultdict, deque
from contextlib import suppress
from time import time_ns

import orjson

from cairn.client.frames import Op
from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import Rejected
from cairn.contract.limits import MIB
from cairn.service.link import Link
from cairn.service.settings import Settings
from cairn.store.access_chain import ID, Entry, terms_of
from cairn.store.access_log import Batch

logger = logging.getLogger(__name__)

_GATHER_SECONDS = 0.25
_SEND_SECONDS = 5.0
_BATCH_ENTRIES_MAX = 2000
# For each workspace, while the writer takes nothing: about 200,000 requests.
BACKLOG_BYTES_MAX = 16 * MIB

# Only where a response has ids, so that a text that looks like one stays out. It begins at the hyphen, which is rare.
_ID_IN_ANSWER = re.compile(
    rb'-(?<="([fnelpt])-)(?:(?<=[iI]d":"..)|(?<="supersedes":"..)|(?<=[\[,]"..))([0-9]{4,18}|(?<=t-)[0-9a-f]{12})"'
)
# Stands for a read's answer, which is not kept waiting.
_SHOWN = Answer(b"")

_Asked = tuple[int, Caller, str, Answer, list[str] | None]


def _entry(asked: _Asked) -> Entry:
    at, caller, kind, answer, ids = asked
    if ids is None:
        found = dict.fromkeys(_ID_IN_ANSWER.findall(answer.body))
        ids = [b"-".join(parts).decode() for parts in found]
    elif ids:
        ids = list(filter(ID.fullmatch, dict.fromkeys(ids)))
    door = "mcp" if caller.over_mcp else "http"
    return at // 1_000_000, caller.actor, caller.token, door, kind, answer.outcome, ids


class _Backlog:
    """One workspace's batches. Each stays as it is until the writer has taken it, so that a repeat is recognised."""

    def __init__(self) -> None:
        self._sender = secrets.token_hex(8)
        self._sequence = self._bytes = 0
        self.lost = 0
        self.batches: deque[Batch] = deque()

    def add(self, entries: list[Entry]) -> None:
        body = orjson.dumps(entries).decode()
        if self.batches and self._bytes + len(body) > BACKLOG_BYTES_MAX:
            self.lost += len(entries)
            return
        self._sequence += 1
        earliest = min((entry[0] for entry in entries), default=0)
        self.batches.append(Batch(self._sender, self._sequence, self.lost, earliest, body, " ".join(terms_of(entries))))
        self._bytes, self.lost = self._bytes + len(body), 0

    def drop_first(self) -> None:
        self._bytes -= len(self.batches.popleft().body)
        if self.lost and not self.batches:
            self.add([])


class AccessQueue:
    def __init__(self, link: Link, settings: Settings) -> None:
        self._link = link
        self._days = settings.access_days
        self._pending: list[_Asked] = []
        self._backlogs: dict[str, _Backlog] = defaultdict(_Backlog)
        self._turn = asyncio.Lock()
        self._sender: asyncio.Task[None] | None = None

    def add(self, caller: Caller, kind: str, answer: Answer, shown: list[str] | None = None) -> None:
        """Called once for each request. `shown` is a read's ids; for anything else they are in the answer."""
        # A probe, and a poll that found nothing, would bury the rest.
        if not self._days or (shown == [] and kind in ("health", "changes")):
            return
        self._pending.append((time_ns(), caller, kind, answer if shown is None else _SHOWN, shown))
        if self._sender is None:
            self._sender = asyncio.create_task(self._send_until_empty())

    def _is_waiting(self) -> bool:
        return bool(self._pending) or any(backlog.batches for backlog in self._backlogs.values())

    async def _send_until_empty(self) -> None:
        try:
            while self._is_waiting():
                await asyncio.sleep(_GATHER_SECONDS)
                await self.flush()
        finally:
            self._sender = None

    def _seal(self) -> None:
        taken, self._pending = self._pending, []
        by_workspace: dict[str, list[Entry]] = defaultdict(list)
        for asked in taken:
            by_workspace[asked[1].workspace].append(_entry(asked))
        for workspace, entries in by_workspace.items():
            for first in range(0, len(entries), _BATCH_ENTRIES_MAX):
                self._backlogs[workspace].add(entries[first : first + _BATCH_ENTRIES_MAX])

    async def flush(self) -> None:
        """What the writer does not take stays queued."""
        self._seal()
        async with self._turn:
            with suppress(Rejected):  # the writer is away, which health reports
                for workspace, backlog in list(self._backlogs.items()):
                    while backlog.batches:
                        message = {"workspace": workspace, "batch": backlog.batches[0], "days": self._days}
                        if (await self._link.ask(Op.ACCESSED, message, _SEND_SECONDS)).status != 200:
                            break
                        backlog.drop_first()

    async def close(self) -> None:
        if sender := self._sender:
            sender.cancel()
            with suppress(asyncio.CancelledError):
                await sender
        await self.flush()
        if self._is_waiting():
            logger.warning("The writer did not take the latest entries of the access log; they are lost.")
