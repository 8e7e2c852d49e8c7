"""PLACEHOLDER"""

from cairn.contract.caller import Answer, Caller
from cairn.contract.team.access import AccessRequest
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.service.settings import Settings
from cairn.store.paths import StorePaths


class Administration:
    def __init__(self, paths: StorePaths, settings: Settings, link: Link, readers: Readers) -> None:
        pass

    async def answer(self, request: AccessRequest, caller: Caller) -> Answer:
        raise NotImplementedError

    def close(self) -> None:
        pass
