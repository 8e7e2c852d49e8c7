"""Run a search: keywords on a reader's thread while the indexer compares meanings."""

import asyncio
from collections import defaultdict
from concurrent.futures import Future

import numpy as np
import orjson

from cairn.client.frames import Op
from cairn.contract.requests import Search
from cairn.contract.responses import Found
from cairn.contract.times import now_ms
from cairn.memory.search.catalog import Follower
from cairn.memory.search.ranking import Meaning
from cairn.memory.search.searching import Searching
from cairn.service.indexing import IndexerLink, NoModel
from cairn.service.readers import Readers
from cairn.store.database import Database


class Searcher:
    def __init__(self, readers: Readers, indexer: IndexerLink) -> None:
        self._readers = readers
        self._indexer = indexer
        self._followers: dict[str, Follower] = defaultdict(Follower)
        readers.on_gone.append(lambda workspace: self._followers.pop(workspace, None))

    async def search(self, request: Search, workspace: str) -> Found:
        loop, follower = asyncio.get_running_loop(), self._followers[workspace]

        def begin(db: Database) -> tuple[Searching, Future[bytes] | None]:
            searching, comparing = Searching(db, follower, request, now_ms()), None
            if searching.mode != "keyword":
                asking = self._indexer.ask(Op.COMPARE, workspace, searching.meaning)
                comparing = asyncio.run_coroutine_threadsafe(asking, loop)
            searching.match_words(db)
            return searching, comparing

        searching, comparing = await self._readers.on_thread(workspace, begin)
        meaning = None
        if comparing:
            try:
                compared = await asyncio.wrap_future(comparing)
                meaning = Meaning(np.frombuffer(compared, np.float32, len(compared) // 4), bool(compared[-1]))
            except NoModel as missing:
                searching.fall_back(str(missing))

        def finish(db: Database) -> Found:
            searching.rank(db, meaning)
            return searching.answer(db)

        def shortlist(db: Database) -> list[str]:
            searching.rank(db, meaning)
            return searching.shortlist(db)

        if not request.get("rerank"):
            return await self._readers.on_thread(workspace, finish)
        texts = await self._readers.on_thread(workspace, shortlist)
        try:
            logits = orjson.loads(await self._indexer.ask(Op.RERANK, searching.question, texts))
            searching.rerank(np.array(logits, np.float32))
        except NoModel as missing:
            searching.notices.append(f"Not reranked. {missing}")
        return await self._readers.on_thread(workspace, searching.answer)
