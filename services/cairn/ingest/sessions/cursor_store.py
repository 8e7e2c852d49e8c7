"""Cursor's state.vscdb. It also holds login tokens, so only named keys are read."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import apsw

from cairn.ingest.lines import Record, parse
from cairn.ingest.sessions.turns import first_text, nested

_OLD_CHATS = "workbench.panel.aichat.view.aichat.chatdata"
_WAIT_MS = 2000
_WAL_VERSION = b"\2"


def _connect(path: Path) -> apsw.Connection:
    """Read-only is not enough: for a write-ahead log, SQLite creates and writes files beside the database."""
    with path.open("rb") as file:
        has_log = file.read(19)[18:] == _WAL_VERSION
    is_shared = os.path.exists(f"{path}-shm")
    if has_log and not os.path.exists(f"{path}-wal"):
        query = "immutable=1"
    elif has_log and not is_shared:
        query = f"vfs={'win32' if os.name == 'nt' else 'unix'}-none"
    else:
        query = "readonly_shm=1"
    connection = apsw.Connection(f"{path.as_uri()}?{query}", flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
    connection.set_busy_timeout(_WAIT_MS)
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
    if query.startswith("vfs"):
        # The log's index is then kept in memory.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE").fetchall()
    return connection


def workspace_folder(workspace: Path) -> str | None:
    """The folder that one of workspaceStorage's entries stands for."""
    with suppress(OSError):
        described = nested((workspace / "workspace.json").read_bytes())
        address = urlsplit(first_text(described, "folder"))
        if address.scheme == "file":
            return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(address.path))
    return None


def named_folder(record: Record) -> str | None:
    return first_text(nested(nested(record.get("workspaceIdentifier")).get("uri")), "fsPath", "path") or None


class Store:
    """Its methods raise apsw.Error, and ValueError for a value that is not JSON."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection = _connect(path)
        try:
            self._tables = {name for (name,) in self._connection.execute("SELECT name FROM sqlite_schema")}
        except apsw.Error:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def _rows(self, table: str, columns: str, where: str = "1", *bindings: str) -> list[Any]:
        if table not in self._tables:
            return []
        return self._connection.execute(f"SELECT {columns} FROM {table} WHERE {where}", bindings).fetchall()

    def _prefixed(self, columns: str, prefix: str) -> list[Any]:
        return self._rows("cursorDiskKV", columns, "key > ? AND key < ? ORDER BY key", f"{prefix}:", f"{prefix};")

    def _value(self, table: str, key: str) -> Record:
        rows = self._rows(table, "CAST(value AS BLOB)", "key = ?", key)
        return nested(parse(rows[0][0])) if rows and rows[0][0] else {}

    def composer_ids(self) -> list[str]:
        return [key.partition(":")[2] for (key,) in self._prefixed("key", "composerData")]

    def composer(self, composer: str) -> Record:
        return self._value("cursorDiskKV", f"composerData:{composer}")

    def bubble(self, composer: str, bubble: str) -> Record:
        return self._value("cursorDiskKV", f"bubbleId:{composer}:{bubble}")

    def bubble_sizes(self, composer: str) -> list[Any]:
        """They show a change without being read: a value that is replaced gets a new row."""
        return self._prefixed("rowid, octet_length(value)", f"bubbleId:{composer}")

    def old_chats(self) -> Iterator[Record]:
        """In the shape of a composer."""
        for tab in self._value("ItemTable", _OLD_CHATS).get("tabs") or []:
            fields = {"name": tab.get("chatTitle"), "createdAt": tab.get("lastSendTime")}
            yield {"composerId": tab["tabId"], "conversation": tab.get("bubbles"), **fields}

    def folders(self) -> Iterator[tuple[str, str]]:
        """The folder of each composer that it lists, in any of the three places where versions have kept that."""
        own = workspace_folder(self.path.parent)
        headers = [
            header
            for key in ("composer.composerData", "composer.composerHeaders")
            for header in self._value("ItemTable", key).get("allComposers") or []
        ]
        for composer, workspace, value in self._rows("composerHeaders", "composerId, workspaceId, value"):
            headers.append({"workspaceIdentifier": {"id": workspace}, **nested(value), "composerId": composer})
        for header in headers:
            workspace = first_text(nested(header.get("workspaceIdentifier")), "id")
            listed = self.path.parent.parent / "workspaceStorage" / workspace
            if folder := named_folder(header) or own or (workspace and workspace_folder(listed)):
                yield header["composerId"], folder
