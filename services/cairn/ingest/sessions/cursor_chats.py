"""The conversations in Cursor's databases. Their messages change in place, so there is no offset to go on from."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

from cairn.contract.errors import CairnError
from cairn.ingest.lines import Record
from cairn.ingest.sessions.conversation import Conversation, Progress
from cairn.ingest.sessions.cursor_store import Store, named_folder, workspace_folder
from cairn.ingest.sessions.cursor_turns import bubble_time, bubble_turns
from cairn.ingest.sessions.logs import CHAT, Run, short_hash
from cairn.ingest.sessions.turns import MISSHAPEN, Heading, Title, first_text, nested, time_of
from cairn.ingest.source import Item, Piece, Problem

_BATCH_NOTES = 20
_BATCHES_REMEMBERED_MAX = 1000
_UNREADABLE = (OSError, apsw.Error, CairnError, *MISSHAPEN)


def _problem(name: str, error: Exception) -> Problem:
    return Problem(name, f"It cannot be read: {str(error).rstrip('.') or type(error).__name__}.")


class Chats:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._folders: dict[str, str] = {}

    def read(self, stores: list[Path]) -> Iterator[Item]:
        # Older versions list a workspace's conversations in its own database, and keep them in the global one.
        beside = [other for path in stores for other in _workspaces_beside(path)]
        for path in dict.fromkeys(stores + beside):
            yield from self._open(path, is_listing=True, is_asked=path in stores)
        for path in stores:
            yield from self._open(path, is_listing=False, is_asked=True)

    def _open(self, path: Path, is_listing: bool, is_asked: bool) -> Iterator[Item]:
        own = workspace_folder(path.parent)
        if own and not is_listing and not self._run.wants(own):
            return
        try:
            with closing(Store(path)) as store:
                if is_listing:
                    self._folders.update(store.folders())
                else:
                    yield from self._store(store, own)
        except _UNREADABLE as error:
            if is_asked and (own is None or self._run.wants(own)):
                yield _problem(str(path), error)

    def _store(self, store: Store, own: str | None) -> Iterator[Item]:
        for composer in store.composer_ids():
            cwd = self._folders.get(composer, own)
            if cwd is None or self._run.wants(cwd):
                try:
                    yield from self._chat(store, store.composer(composer) | {"composerId": composer}, cwd)
                except _UNREADABLE as error:
                    yield _problem(f"{store.path}: {composer}", error)
        for chat in store.old_chats():
            yield from self._chat(store, chat, own)

    def _chat(self, store: Store, chat: Record, cwd: str | None) -> Iterator[Item]:
        run, composer = self._run, chat["composerId"]
        cwd = cwd or named_folder(chat)
        bubbles = chat.get("conversation") or chat.get("fullConversationHeadersOnly")
        if not bubbles or not run.wants(cwd) or composer in run.taken:
            return
        sizes = store.bubble_sizes(composer)
        if not sizes and not chat.get("conversation"):
            return  # its messages are kept elsewhere, perhaps in a transcript
        run.taken.add(composer)
        old = nested(run.cursors.get(CHAT + composer))
        stamp = short_hash(repr((chat.get("name"), chat.get("lastUpdatedAt"), bubbles, sizes)))
        if old.get("stamp") == stamp and old["since"] <= run.since:
            return
        project = old["project"] if old else run.project(cwd)
        at = time_of(chat.get("createdAt")) or old.get("at") or int(os.path.getmtime(store.path) * 1000)
        conversation = Conversation("cursor", Heading(composer, cwd, at), run.folder(cwd), Progress(), run.since)
        conversation.add([Title(first_text(chat, "name"))], None)
        name, sums = f"{store.path}: {composer}", list[str]()
        for number, bubble in enumerate(bubbles, 1):
            try:
                whole = bubble if chat.get("conversation") else store.bubble(composer, bubble["bubbleId"])
                conversation.add(bubble_turns(whole), bubble_time(whole))
            except MISSHAPEN as error:
                yield _problem(f"{name}, message {number}", error)
            if len(conversation.notes) >= _BATCH_NOTES:
                notes = conversation.take()
                sums.append(short_hash(repr(notes))[:10])
                if sums[-1:] != old.get("sums", [])[len(sums) - 1 : len(sums)]:
                    yield Piece(name, notes, project=project)
        conversation.sum_up()
        state = {"stamp": stamp, "since": run.since, "project": project, "at": at}
        state["sums"] = sums[:_BATCHES_REMEMBERED_MAX]
        yield Piece(name, conversation.take(), {CHAT + composer: json.dumps(state)}, project=project)


def _workspaces_beside(path: Path) -> list[Path]:
    is_global = path.parent.name == "globalStorage"
    return sorted(path.parent.parent.glob("workspaceStorage/*/state.vscdb")) if is_global else []
