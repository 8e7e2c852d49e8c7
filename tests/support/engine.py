"""The engine on a real SQLite file, with a clock that a test moves."""

import json

from cairn.contract.caller import Caller
from cairn.contract.errors import Rejected
from cairn.contract.parse import parse_request
from cairn.contract.rights import require_right
from cairn.contract.times import format_time, parse_time
from cairn.indexer.extracting.names import Names
from cairn.indexer.stretch import Stretch
from cairn.memory import backlog, reads
from cairn.memory.ledger import Job, Ledger
from cairn.memory.lessons import recording
from cairn.memory.lessons.reading import lessons
from cairn.memory.search.catalog import Follower
from cairn.memory.search.searching import Searching
from cairn.store import database, log
from cairn.store.paths import StorePaths
from tests.support.requests import asserting, key, noting, recalling

DAY = 86_400
PERSON = Caller()


class Engine:
    def __init__(self, home):
        self.paths = StorePaths.in_home(home)
        self.paths.make_home()
        self.now = parse_time("2026-06-01")
        self.ledger = Ledger(self.paths, clock=lambda: self.now)
        self.reader = database.open_reader(self.paths.main)
        self.follower = Follower()

    def close(self):
        self.reader.close()
        self.ledger.close()

    def wait(self, seconds):
        """Move the clock on, and return the new time."""
        self.now = max(self.now, log.head(self.reader).at) + round(seconds * 1000)
        return format_time(self.now)

    @property
    def position(self):
        return log.head(self.reader).position

    def send(self, request, caller=PERSON):
        try:
            parsed = parse_request(request)
            require_right(parsed, caller)
            if parsed["kind"] in reads.HANDLERS:
                return reads.read(self.reader, parsed, self.now)
            if parsed["kind"] == "search":
                return self._by_keyword(parsed)
            if parsed["kind"] == "lessons":
                return lessons(self.reader, parsed, self.now, [])
        except Rejected as rejection:
            return rejection.response()
        return json.loads(self.ledger.commit([Job.of(caller, parsed)])[0].body)

    def _by_keyword(self, request):
        searching = Searching(self.reader, self.follower, request, self.now)
        if searching.mode != "keyword":
            searching.fall_back("There is no model.")
        searching.match_words(self.reader)
        searching.rank(self.reader, None)
        return searching.answer(self.reader)

    def write(self, kind, caller=PERSON, **fields):
        """Any write but an assert, with a key, a session and a reason."""
        extra = {"reason": "because"} if kind in ("retract", "end", "forget", "undo") else {}
        return self.send({"kind": kind, "idempotencyKey": key(), "session": "s-1", **extra, **fields}, caller)

    def tell(self, value="make test", on="supersede", project=None, **fields):
        """Assert, and return the fact's id."""
        response = self.send({**asserting(value, on, **fields), "project": project})
        assert response["kind"] == "asserted", response
        return response["fact"]["id"]

    def recall(self, kind="all", **fields):
        return self.send(recalling(kind, **fields))

    def belief(self, fact, **fields):
        [found] = [b for b in self.recall(**fields)["beliefs"] if b["current"]["id"] == fact]
        return found

    def remember(self, text, project=None, session="s-1", **fields):
        """Remember, and return the note's id."""
        response = self.write(**noting(text, **fields), project=project, session=session)
        assert response["kind"] == "remembered", response
        return response["note"]["id"]

    def remember_all(self, texts, **fields):
        response = self.write("batch", requests=[noting(text, **fields) for text in texts])
        assert response["kind"] == "batched", response
        return [inner["note"]["id"] for inner in response["responses"]]

    def revise(self, note, session="s-1", **changes):
        return self.write("revise", noteId=note, note=changes, session=session)

    def read(self, item, **fields):
        return self.send({"kind": "read", "id": item, **fields})

    def recent(self, **fields):
        return self.send({"kind": "recent", **fields})

    def search(self, query, **fields):
        return self.send({"kind": "search", "query": query, **fields})

    def ingest(self, *notes, caller=PERSON, source="files", place="/notes", **fields):
        items = [note if "note" in note else {"note": note} for note in notes]
        return self.write("ingest", caller, source=source, place=place, notes=items, **fields)

    def mine(self):
        """As the indexer would."""
        while (found := backlog.next_unmined(self.reader, recording.progress(self.reader)))[0]:
            seen = (found[1], log.hash_at(self.reader, found[1]).hex())
            stretch = Stretch(found[0], seen, Names())
            while part := stretch.next(self.reader):
                self.ledger.store_mined(recording.Mined(*json.loads(json.dumps(part))))
            assert not stretch.failed

    def lessons(self, query=None, **fields):
        self.mine()
        return self.send({"kind": "lessons", "query": query, **fields})["lessons"]

    def pages(self, request):
        yield (page := self.send(request))
        while "nextCursor" in page:
            yield (page := self.send({**request, "cursor": page["nextCursor"]}))
