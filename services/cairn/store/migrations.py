"""The store format. Append a step for each change, and never edit one that was released."""

import apsw

APPLICATION_ID = 0x4341524E  # "CARN"

STEPS = [
    """
    CREATE TABLE events (
        position INTEGER PRIMARY KEY,
        type TEXT NOT NULL,
        version INTEGER NOT NULL,
        at INTEGER NOT NULL,
        actor TEXT NOT NULL,
        refs TEXT NOT NULL,
        digest BLOB NOT NULL,
        hash BLOB NOT NULL,
        salt BLOB,
        body TEXT
    ) STRICT;
    CREATE TRIGGER events_stay BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
    CREATE TRIGGER headers_stay BEFORE UPDATE OF position, type, version, at, actor, refs, digest, hash ON events
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

    CREATE TABLE receipts (
        project TEXT NOT NULL,
        key TEXT NOT NULL,
        digest BLOB NOT NULL,
        position INTEGER NOT NULL,
        response TEXT NOT NULL,
        UNIQUE (project, key)
    ) STRICT;
    """,
    # Notes and search. Their other tables are projections.
    """
    CREATE TABLE vectors (digest BLOB NOT NULL UNIQUE, vector BLOB NOT NULL) STRICT;
    CREATE TABLE vector_model (fingerprint TEXT NOT NULL) STRICT;
    """,
    # Ingest, lessons and the graph. Their other tables are projections.
    # These three can be lost: the next run, or mining again, fills them.
    """
    CREATE TABLE runs (feed INTEGER PRIMARY KEY, at INTEGER NOT NULL, succeeded_at INTEGER, problem TEXT) STRICT;
    CREATE TABLE mining (rules INTEGER NOT NULL, position INTEGER NOT NULL) STRICT;
    CREATE TABLE clues (
        project TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, at INTEGER NOT NULL, note INTEGER NOT NULL,
        PRIMARY KEY (project, kind, key, at, note)
    ) STRICT, WITHOUT ROWID;
    """,
    # Extraction, review, tiers and recorded verdicts. Their tables are projections, which every migration recreates.
    "",
    # The desk's indexes, epochs, pushes and erasures.
    """
    CREATE INDEX purges ON events (position) WHERE type = 'purged';
    CREATE TABLE unscrubbed (position INTEGER PRIMARY KEY) STRICT;
    """,
    # The projection `gists`.
    "",
]


def latest() -> int:
    return len(STEPS)


def migrate(db: apsw.Connection) -> None:
    """Bring the format up to date, inside the caller's transaction."""
    for step in STEPS[db.pragma("user_version") :]:
        db.execute(step)
    db.pragma("application_id", APPLICATION_ID)
    db.pragma("user_version", latest())
