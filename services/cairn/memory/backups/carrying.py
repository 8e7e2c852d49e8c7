"""What a restore must not take back: revocations and purges. Only the store that it replaces knows of them."""

import uuid
from bisect import bisect_left
from contextlib import closing
from pathlib import Path

import orjson

from cairn.contract.errors import StoreError
from cairn.contract.names import fact_id, note_id
from cairn.memory.backups.taking import opened
from cairn.memory.ledger import Job, Ledger
from cairn.memory.restoring import RESTORER
from cairn.store import control, log
from cairn.store.database import Database, column, rows, transaction, translated
from cairn.store.paths import StorePaths

_TOKENS_BACK = "Any token that was revoked since the backup works again. Go through `cairn token list`."


def _tokens(old: StorePaths, new: StorePaths) -> list[str]:
    try:
        with opened(old.control) as db:
            known = dict(rows(db, "SELECT id, revoked_at FROM tokens"))
            signed_in = set(column(db, "SELECT digest FROM sign_ins"))
    except StoreError:
        known, signed_in = {}, set()
    with closing(control.open_writable(new.control)) as db, translated(new.control), transaction(db):
        active = column(db, "SELECT id FROM tokens WHERE revoked_at IS NULL")
        revoked = [(known[token], token) for token in active if known.get(token) is not None]
        db.executemany("UPDATE tokens SET revoked_at = ? WHERE id = ?", revoked)
        # A link may have been used since, and a sign-in ended.
        db.execute("DELETE FROM links")
        ended = set(column(db, "SELECT digest FROM sign_ins")) - signed_in
        db.executemany("DELETE FROM sign_ins WHERE digest = ?", [(digest,) for digest in ended])
    notices = [f"Tokens that were revoked since the backup, and stay so: {len(revoked)}."] if revoked else []
    return notices if known.keys() >= set(active) else [*notices, _TOKENS_BACK]


def _shared(old: Database, new: Database) -> int:
    """How many events the two logs begin with in common. Only within those does an id surely mean the same in both."""
    positions = range(1, log.head(new).position + 1)
    return bisect_left(positions, True, key=lambda at: log.hash_at(old, at) != log.hash_at(new, at))


def _purged_since(old: Path, new: Path) -> tuple[list[str], set[int]] | None:
    """The ids and the events that the backup still has. None if the old store cannot tell."""
    ids, erased = list[str](), set[int]()
    with opened(old) as theirs, opened(new) as ours:
        if not (shared := _shared(theirs, ours)):
            return None
        sql = "SELECT refs FROM events WHERE position > ? AND type = 'purged'"
        for refs in map(orjson.loads, column(theirs, sql, (shared,))):
            positions = {position for position, _ in refs["erased"] if position <= shared}
            held = [log.refs_at(ours, position) for position in positions]
            for name, spell in (("fact", fact_id), ("note", note_id)):
                ids += map(spell, {each[name] for each in held if name in each} & set(refs[f"{name}s"]))
            erased |= positions
    return ids, erased


def _purge(paths: StorePaths, workspace: str, ids: list[str]) -> str:
    request = {"kind": "purge", "ids": ids, "idempotencyKey": f"restore-{uuid.uuid4()}"}
    with closing(Ledger(paths, workspace)) as ledger:
        response = orjson.loads(ledger.commit([Job.of(RESTORER._replace(workspace=workspace), request)])[0].body)
    if response["kind"] != "purged":
        cause = response["error"]["message"]
        raise StoreError(f"Nothing was restored, because the purges of {workspace} cannot be repeated. {cause}")
    return f"Facts and notes of {workspace} that were purged since the backup, and stay so: {len(ids)}."


def _purges(old: StorePaths, new: StorePaths, workspace: str) -> list[str]:
    try:
        found = _purged_since(old.database(workspace), new.database(workspace))
    except StoreError:
        found = None
    if found is None:
        return [f"Any text that was purged from {workspace} since the backup is back. Purge it again."]
    ids, erased = found
    notices = [_purge(new, workspace, ids)] if ids else []
    with opened(new.database(workspace)) as db:
        left = sum(record.position in erased and not record.is_erased for record in log.records(db)) if erased else 0
    if left:
        notices.append(
            f"Other events of {workspace} that were purged since the backup, and are back: {left}. "
            "Repeat any purge of an actor or a project."
        )
    return notices


def carry_over(old: StorePaths, new: StorePaths) -> list[str]:
    """Returns what the operator must know."""
    notices = _tokens(old, new) if new.control.exists() else []
    return notices + [notice for workspace in new.workspaces() for notice in _purges(old, new, workspace)]
