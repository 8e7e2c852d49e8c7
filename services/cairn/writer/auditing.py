"""PLACEHOLDER"""

from cairn.contract.responses import Component
from cairn.store.paths import StorePaths


class Auditor:
    def __init__(self, paths: StorePaths) -> None:
        pass

    def record(self, payload: bytes) -> None:
        """Op.ACCESSED. Raises StoreError."""

    def state(self, workspace: str) -> dict[str, Component]:
        return {}

    def close(self, workspace: str | None = None) -> None:
        """One workspace's files, before it is deleted; or all."""
