"""Run a search: keywords on a reader's thread while the indexer compares meanings."""

import asyncio
from collections import defaultdict

import numpy as np
import orjson

from cairn.client.frames import Op
from cairn.contract.requests import Search
from cairn.contract.responses import Found
from cairn.contract.times import now_ms
from cairn.memory.search.catalog import Follower
from cairn.memory.search.ranking import Meaning
from cairn.memory.search.searching import Searching, likely_meaning
from cairn.service.indexing import IndexerLink, NoModel
from cairn.service.readers import Readers
from cairn.store.database import Database, transaction


class Searcher:
    def __init__(self, readers: Readers, indexer: IndexerLink) -> None:
        self._readers = readers
        self._indexer = indexer
        self._followers: dict[str, Follower] = defaultdict(Follower)
        readers.on_gone.append(lambda workspace: self._followers.pop(workspace, None))

    def _compare(self, workspace: str, text: str) -> asyncio.Task[Meaning | NoModel]:
        """It never raises, so that it can be left unawaited."""

        async def compare() -> Meaning | NoModel:
            try:
                compared = await self._indexer.ask(Op.COMPARE, workspace, text)
            except NoModel as missing:
                return missing
            return Meaning(np.frombuffer(compared, np.float32, len(compared) // 4), bool(compared[-1]))

        return asyncio.create_task(compare())

    async def search(self, request: Search, workspace: str) -> Found:
        follower = self._followers[workspace]
        # The model takes longest, so it begins at once, on what is nearly always its text.
        guess = likely_meaning(follower, request, now_ms()) if self._indexer.is_on else None
        comparing = None if guess is None else self._compare(workspace, guess)

        def begin(db: Database) -> Searching:
            searching = Searching(db, follower, request, now_ms())
            searching.match_words(db)
            return searching

        searching, meaning = await self._readers.on_thread(workspace, begin), None
        if searching.mode != "keyword":
            if comparing is None or guess != searching.meaning:
                comparing = self._compare(workspace, searching.meaning)
            if isinstance(compared := await comparing, NoModel):
                searching.fall_back(str(compared))
            else:
                meaning = compared

        def finish(db: Database) -> Found:
            # Or each of its many small statements would take and release the read lock.
            with transaction(db, "DEFERRED"):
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
