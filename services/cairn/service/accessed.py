"""PLACEHOLDER"""

from cairn.contract.caller import Answer, Caller
from cairn.service.link import Link
from cairn.service.settings import Settings


class AccessQueue:
    def __init__(self, link: Link, settings: Settings) -> None:
        pass

    def add(self, caller: Caller, kind: str, answer: Answer, shown: list[str] | None = None) -> None:
        """Called once for each request. `shown` is a read's ids; for anything else they are in the answer."""

    async def flush(self) -> None:
        pass

    async def close(self) -> None:
        pass
