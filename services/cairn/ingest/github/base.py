"""What the two GitHub sources share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.contract.times import parse_time
from cairn.ingest.github.repository import find_repository, find_token
from cairn.ingest.source import Cursors, Item, Options, Source

if TYPE_CHECKING:
    from cairn.ingest.github.api import Api


class RepositorySource(Source):
    takes = frozenset({"repo", "since"})

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.repository = find_repository(options)
        self.since = parse_time(options.since) if options.since else 0

    @property
    def place(self) -> str:
        return self.repository.address

    @property
    def project(self) -> str:
        return self.repository.project

    @property
    def watched(self) -> list[Path]:
        return []

    def read(self, cursors: Cursors) -> Iterator[Item]:
        from cairn.ingest.github.api import Api

        with closing(Api(self.repository, find_token(self.repository.host))) as api:
            yield from self._read(api, cursors)

    @abstractmethod
    def _read(self, api: Api, cursors: Cursors) -> Iterator[Item]: ...
