"""The stored vectors: a cache of one model's output, by the digest of a passage, so unchanged text is embedded once."""

from cairn.store.database import Database, column, row, rows


def _is_model(db: Database, model: str) -> bool:
    return row(db, "SELECT 1 FROM vector_model WHERE fingerprint = ?", (model,)) is not None


def store(db: Database, model: str, vectors: list[tuple[bytes, bytes]]) -> None:
    """Inside the caller's transaction. Another model's vectors go first, so two are never mixed."""
    if not _is_model(db, model):
        db.execute("DELETE FROM vectors; DELETE FROM vector_model; INSERT INTO vector_model VALUES (?)", (model,))
    db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors)


def still_needed(db: Database, vectors: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    """Those of passages that are in the store. It reads them all."""
    sql = f"SELECT digest FROM passages WHERE digest IN ({', '.join('?' * len(vectors))})"
    needed = set(column(db, sql, [digest for digest, _ in vectors]))
    return [made for made in vectors if made[0] in needed]


def following(db: Database, model: str, passage: int, limit: int) -> list[tuple[bytes, bytes | None]]:
    """The digests of the passages after this one, each with this model's vector if it is stored."""
    sql = """SELECT digest, iif(?, vector, NULL) FROM passages LEFT JOIN vectors USING (digest)
             WHERE id > ? ORDER BY id LIMIT ?"""
    return rows(db, sql, (_is_model(db, model), passage, limit))
