"""Cursor's conversations, from its databases and its agent transcripts."""

import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from cairn.ingest.lines import Record
from cairn.ingest.sessions.bookmarks import stamp_of
from cairn.ingest.sessions.cursor_turns import answer, prompt, time_in, tool
from cairn.ingest.sessions.finding import files_under, glance, is_jsonl
from cairn.ingest.sessions.logs import CHAT, Run, Sessions, short_hash
from cairn.ingest.sessions.reading import Dialect
from cairn.ingest.sessions.turns import Heading, Result, Turn, blocks_of, first_text, nested, texts_of
from cairn.ingest.source import Item, Piece, Problem

_STORES = "stores"


def _is_store(name: str) -> bool:
    return name.lower().endswith(".vscdb")


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _folder_named(slug: str, start: Path) -> Path | None:
    """A slug has dashes for all punctuation, so only the disk can tell `shop/old` from `shop-old`."""
    if not slug:
        return start
    with suppress(OSError):
        for name in sorted(os.listdir(start), key=len, reverse=True):
            part = _slug(name)
            is_next = part and f"{slug}-".startswith(f"{part}-") and os.path.isdir(start / name)
            if is_next and (found := _folder_named(slug[len(part) + 1 :], start / name)):
                return found
    return None


@lru_cache(maxsize=256)
def _workspace(project: Path) -> str | None:
    with suppress(OSError):
        if trusted := first_text(nested((project / ".workspace-trusted").read_bytes()), "workspacePath"):
            return trusted
    drive, _, rest = (slug := _slug(project.name)).partition("-")
    found = _folder_named(rest, Path(f"{drive}:/")) if os.name == "nt" else _folder_named(slug, Path("/"))
    return str(found) if slug and found else None


class _Transcript(Dialect):
    client, name = "cursor", "Cursor"

    def is_own(self, record: Record) -> bool:
        is_message = record.get("role") in ("user", "assistant") and isinstance(record.get("message"), dict)
        return is_message and "type" not in record

    def heading(self, path: Path, records: Iterator[Record]) -> Heading:
        cwd = next((_workspace(folder.parent) for folder in path.parents if folder.name == "agent-transcripts"), None)
        return Heading(path.stem, cwd, parent=path.parent.parent.name if path.parent.name == "subagents" else None)

    def turns(self, record: Record) -> Iterator[Turn]:
        if record.get("role") not in ("user", "assistant"):
            return
        blocks = blocks_of(record["message"].get("content"))
        text = "\n\n".join(texts_of(blocks))
        yield prompt(text) if record["role"] == "user" else answer(text)
        for block in blocks:
            if block.get("type") == "tool_use":
                given = block.get("input")
                yield from tool(first_text(block, "name"), nested(given), given, Result("", "unknown"))

    def time(self, record: Record) -> int | None:
        return time_in("".join(texts_of(record["message"].get("content")))) if record["role"] == "user" else None


def _user_folder() -> Path:
    if sys.platform == "darwin":
        base = "~/Library/Application Support"
    elif sys.platform == "win32":
        base = os.environ.get("APPDATA") or "~/AppData/Roaming"
    else:
        base = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return Path(base).expanduser().absolute() / "Cursor/User"


def _holds_chats(path: Path) -> bool:
    """Other editors have a file of the same name."""
    import apsw

    from cairn.ingest.sessions.cursor_store import Store

    with suppress(OSError, ValueError, LookupError, apsw.Error), closing(Store(path)) as store:
        return bool(store.composer_ids() or any(store.old_chats()))
    return False


class CursorSessions(Sessions):
    dialect = _Transcript()

    def homes(self) -> list[Path]:
        return [Path.home() / ".cursor/projects", _user_folder() / "globalStorage", _user_folder() / "workspaceStorage"]

    @classmethod
    def fits(cls, path: Path) -> bool:
        return super().fits(path) or any(map(_holds_chats, glance(path, _is_store)))

    def logs(self) -> Generator[Problem, None, list[Path]]:
        if self.options.path is None:
            return sorted(path for path in self.homes()[0].glob("*/agent-transcripts/**/*") if is_jsonl(path.name))
        if _is_store(self.options.path.name):
            return []
        return (yield from super().logs())

    def conversations(self, run: Run) -> Iterator[Item]:
        _workspace.cache_clear()
        # A conversation that is in both stores is read from the database, which also has times and results.
        if stores := self._stores():
            yield from self._chats(run, stores)
        run.taken.update(key.removeprefix(CHAT) for key in run.cursors if key.startswith(CHAT))
        run.found += len(run.taken)
        yield from super().conversations(run)

    def _stores(self) -> list[Path]:
        path = self.options.path
        if path is None:
            _, shared, workspaces = self.homes()
            return [*shared.glob("state.vscdb"), *sorted(workspaces.glob("*/state.vscdb"))]
        found = files_under(path, _is_store) if path.is_dir() else glance(path, _is_store)
        return [store for store in found if isinstance(store, Path)]

    def _chats(self, run: Run, stores: list[Path]) -> Iterator[Item]:
        files = [Path(f"{store}{suffix}") for store in stores for suffix in ("", "-wal")]
        stamp = short_hash(repr((run.since, run.checkouts, [stamp_of(file) for file in files if file.exists()])))
        if run.cursors.get(_STORES) == stamp:
            return
        from cairn.ingest.sessions.cursor_chats import Chats

        problems = set()
        for item in Chats(run).read(stores):
            if not isinstance(item, Problem):
                yield item
            elif item not in problems:
                problems.add(item)
                yield item
        if not problems:
            yield Piece(self.place, cursors={_STORES: stamp})
