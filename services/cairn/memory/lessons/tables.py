"""Lessons, projected from the log.

Each belongs to one note, its *anchor*, and a `mined` event replaces all of that note's. A lesson cites versions, and
is shown only while all of them are current, so an edit, a forget or an undo withdraws it at once.
"""

import orjson

from cairn.contract.digests import digest
from cairn.contract.lessons import LessonText
from cairn.memory.epochs import next_sql
from cairn.memory.notes.tables import CURRENT
from cairn.memory.text.errors import errors_in
from cairn.memory.text.terms import terms
from cairn.store.database import Database, as_array, column, row
from cairn.store.log import Event

SCHEMA = """
-- `place` counts an anchor's lessons, so one that is mined again keeps its id. `document` is null once it is gone.
CREATE TABLE lessons (
    id INTEGER PRIMARY KEY, anchor INTEGER NOT NULL, place INTEGER NOT NULL, project TEXT NOT NULL, type TEXT,
    digest BLOB, cites TEXT, document TEXT, UNIQUE (anchor, place)
) STRICT;
-- The anchors to mine again when a note changes.
CREATE TABLE citations (
    note INTEGER NOT NULL, anchor INTEGER NOT NULL, PRIMARY KEY (note, anchor)
) STRICT, WITHOUT ROWID;
-- A key is a term, or a signature after a space.
CREATE TABLE lesson_keys (key TEXT NOT NULL, lesson INTEGER NOT NULL, PRIMARY KEY (key, lesson)) STRICT, WITHOUT ROWID;
"""

# For a row `l` of `lessons`.
STANDS = f"""l.document IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM json_each(l.cites) CROSS JOIN versions v ON v.position = value WHERE NOT {CURRENT})"""

# People abbreviate what programs spell out.
_ABBREVIATED = {"npe": "NullPointerException", "oom": "OutOfMemoryError", "segfault": "segmentation fault SIGSEGV"}


def _keys(lesson: LessonText) -> set[str]:
    asked = "\n".join(filter(None, (lesson["title"], lesson["problem"], lesson["cause"])))
    errors = errors_in(asked) if lesson["type"] == "fix" else []
    signatures = {f" {error.signature}" for error in errors}
    found = set(terms("\n".join((asked, lesson["solution"], *lesson["rejected"], *(each.plain for each in errors)))))
    spelt_out = (name for short, name in _ABBREVIATED.items() if short in found)
    return signatures.union(found, *map(terms, spelt_out))


def digests_of(db: Database, anchor: int) -> list[bytes]:
    return column(db, "SELECT digest FROM lessons WHERE anchor = ? AND digest IS NOT NULL ORDER BY place", (anchor,))


def anchors_citing(db: Database, notes: list[int]) -> list[int]:
    sql = "SELECT DISTINCT anchor FROM json_each(?) CROSS JOIN citations ON note = value"
    return column(db, sql, (as_array(notes),))


def apply_mined(db: Database, event: Event) -> set[int]:
    anchor = event.refs["anchor"]
    if digests_of(db, anchor):
        held = db.execute("SELECT id, document FROM lessons WHERE anchor = ? AND document IS NOT NULL", (anchor,))
        keys = [(key, number) for number, document in held for key in _keys(orjson.loads(document))]
        db.executemany("DELETE FROM lesson_keys WHERE key = ? AND lesson = ?", keys)
        db.execute("UPDATE lessons SET (digest, document) = (NULL, NULL) WHERE anchor = ?", (anchor,))
    sql = f"""INSERT INTO lessons VALUES ({next_sql("lessons")}, ?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
             SET (type, digest, cites, document) = (?4, ?5, ?6, ?7) RETURNING id"""
    for place, (lesson, cites) in enumerate(zip(event.body["lessons"], event.refs["cites"], strict=True)):
        said = (lesson["type"], digest([lesson, cites]), orjson.dumps(cites).decode(), orjson.dumps(lesson).decode())
        [number] = row(db, sql, (anchor, place, event.body["project"] or "", *said))
        db.executemany("INSERT INTO lesson_keys VALUES (?, ?)", [(key, number) for key in _keys(lesson)])
        cited = "INSERT OR IGNORE INTO citations SELECT note, ? FROM versions WHERE position = ?"
        db.executemany(cited, [(anchor, position) for position in cites])
    return set()
