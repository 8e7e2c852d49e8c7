"""Work on a whole store: open and migrate, verify, rebuild, export and import."""

import io
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO, NamedTuple

import apsw

from cairn.contract.errors import StoreError
from cairn.memory import projections
from cairn.memory.search import word_index
from cairn.store import archive, database, log, migrations, receipts
from cairn.store.database import Database, column, row, transaction, translated
from cairn.store.log import BrokenChain, Record


class Verdict(NamedTuple):
    events: int
    head: str
    findings: list[str]


def _recreate(db: Database, chain: Iterable[Record]) -> int:
    """The projections and the keyword index. Vectors stay: they are kept by their text."""
    count = projections.replay(db, chain)
    word_index.recreate(db)
    return count


def open_current(path: Path) -> Database:
    """Open for writing, creating the store or bringing its format up to date. Needs the writer lock."""
    version = database.inspect(path)
    db = database.open_writable(path)
    try:
        with translated(path):
            if 0 < version < migrations.latest():
                backup = path.with_name(f"{path.name}.format-{version}")
                backup.unlink(missing_ok=True)
                db.execute("VACUUM INTO ?", (str(backup),))
            if version < migrations.latest():
                with transaction(db):
                    migrations.migrate(db)
                    _recreate(db, log.records(db))
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def _rewriting(path: Path) -> Iterator[Database]:
    with closing(open_current(path)) as db, translated(path), transaction(db):
        yield db


def _copied(chain: Iterator[Record], into: Database) -> Iterator[Record]:
    for record in chain:
        log.insert(into, record)
        yield record


def _difference(actual: Database, expected: Database, table: str) -> str | None:
    if not row(actual, "SELECT 1 FROM sqlite_schema WHERE name = ?", (table,)):
        return f"The table {table} is missing."
    key = ", ".join(column(expected, "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (table,)))
    sql = f"SELECT * FROM {table} ORDER BY {key}"
    with closing(actual.execute(sql)) as ours, closing(expected.execute(sql)) as theirs:
        for number, (found, wanted) in enumerate(zip_longest(ours, theirs), 1):
            if found != wanted:
                return f"The table {table} differs from the log at row {number}."
    return None


def _index_gap(actual: Database, expected: Database) -> str | None:
    try:
        is_whole = word_index.checksum(actual) == word_index.checksum(expected)
    except apsw.SQLError:
        return "The keyword index is missing."
    return None if is_whole else "The keyword index differs from the log."


def _check_tail(db: Database) -> None:
    """A chain cut at its end is still a chain; the receipts remember how long it was."""
    last, answered = log.head(db).position, row(db, "SELECT coalesce(max(position), 0) FROM receipts")[0]
    if answered > last:
        raise BrokenChain(f"Event {last + 1} is missing: writes up to event {answered} were answered.")


def _compare_with_replay(db: Database) -> list[str]:
    # An empty name is a temporary database on disk, so memory does not grow with the store.
    with closing(apsw.Connection("")) as scratch, transaction(scratch):
        migrations.migrate(scratch)
        try:
            _check_tail(db)
            _recreate(scratch, _copied(log.records(db), scratch))
        except BrokenChain as broken:
            return [str(broken)]
        differences = [*(_difference(db, scratch, table) for table in projections.TABLES), _index_gap(db, scratch)]
        return [f"{difference} `cairn rebuild` recreates it." for difference in differences if difference]


def verify(path: Path) -> Verdict:
    """Check the file, the chain and the projections. Safe beside a running writer."""
    with database.snapshot(path) as db:
        pages = column(db, "PRAGMA integrity_check(5)")
        if pages != ["ok"]:
            return Verdict(0, "", [f"The file is damaged: {' '.join(page.split())}" for page in pages])
        head = log.head(db)
        return Verdict(head.position, head.hash.hex(), _compare_with_replay(db))


def rebuild(path: Path) -> int:
    """Needs the writer lock. A broken chain changes nothing."""
    with _rewriting(path) as db:
        _check_tail(db)
        return _recreate(db, log.records(db))


def export(path: Path, file: BinaryIO) -> archive.Totals:
    """Raises BrokenChain, so that a store that cannot be imported never passes for a backup."""
    with database.snapshot(path) as db:
        _check_tail(db)
        return archive.write(db, file)


@contextmanager
def filling(path: Path) -> Iterator[Database]:
    """One transaction on an empty store. Needs the writer lock."""
    with _rewriting(path) as db:
        if held := log.head(db).position:
            raise StoreError(f"{path} already holds {held:,} events. Import into an empty store: set CAIRN_HOME.")
        # An empty log can only have remembered rejections.
        db.execute("DELETE FROM receipts")
        yield db


def import_(path: Path, file: io.BufferedReader) -> archive.Totals:
    """Needs the writer lock. All or nothing, and only into an empty store, because two chains cannot be joined."""

    def events(db: Database) -> Iterator[Record]:
        for item in archive.read(file):
            if isinstance(item, Record):
                yield item
            else:
                receipts.insert(db, item)

    with filling(path) as db:
        try:
            count = _recreate(db, _copied(events(db), db))
        except apsw.ConstraintError:
            raise archive.BadArchive("The file holds the same event or receipt twice.") from None
        return archive.Totals(count, row(db, "SELECT count(*) FROM receipts")[0])
