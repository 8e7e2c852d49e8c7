"""The writer's part in the audit: it stores the doors' batches and the anchor's stamps.

Op.ACCESSED carries `{workspace, batch, days}` or `{workspace, stamp}`, a stamp's reply being in hex.
"""

import logging

import orjson

from cairn.contract.errors import StoreError
from cairn.contract.responses import Component
from cairn.contract.times import now_ms
from cairn.store.access_chain import Stamp
from cairn.store.access_log import AccessLog, Batch
from cairn.store.paths import StorePaths

logger = logging.getLogger(__name__)


class Auditor:
    def __init__(self, paths: StorePaths) -> None:
        self._paths = paths
        self._logs: dict[str, AccessLog] = {}
        self._problems: dict[str, str] = {}

    def record(self, payload: bytes) -> None:
        """Op.ACCESSED. Raises StoreError."""
        message = orjson.loads(payload)
        workspace = message["workspace"]
        if workspace not in self._logs:
            # It was deleted while this was on its way, and its log with it.
            if not self._paths.database(workspace).exists():
                return
            self._logs[workspace] = AccessLog(self._paths.access(workspace))
        try:
            if "stamp" in message:
                at, authority, statement, reply = message["stamp"]
                self._logs[workspace].keep(Stamp(at, authority, statement, bytes.fromhex(reply)))
            else:
                self._logs[workspace].record(Batch(*message["batch"]), message["days"], now_ms())
        except StoreError as error:
            if workspace not in self._problems:
                logger.warning("The access log is not being written. %s", error)
            self._problems[workspace] = str(error)
            raise
        self._problems.pop(workspace, None)

    def state(self, workspace: str) -> dict[str, Component]:
        """Another workspace's failure counts too, since a probe asks about one only, but it is not named."""
        problem = self._problems.get(workspace) or (self._problems and "Another workspace's log cannot be written.")
        return {"audit": {"ok": not problem, "message": problem or "no failure"}}

    def close(self, workspace: str | None = None) -> None:
        """One workspace's files, before it is deleted; or all."""
        for name in [name for name in self._logs if workspace in (None, name)]:
            self._logs.pop(name).close()
            self._problems.pop(name, None)
