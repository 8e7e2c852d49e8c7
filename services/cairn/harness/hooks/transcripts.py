"""The last turn of a conversation, from the tail of any client's transcript."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cairn.contract.errors import CairnError
from cairn.harness.hooks.protocol import Json, as_object, has_failed, text_in

_TAIL_BYTES = 512 * 1024
# Files that were joined have a mark in the middle, and a crash can leave zeros.
_PADDING = " \t\0\x1a\ufeff"
# What clients write in the user's name.
_NOT_TYPED = ("<", "# AGENTS.md instructions", "[Request interrupted", "Stop hook feedback", "This session is being")
_REFUSED = ('"kind":"rejected"', r"\"kind\":\"rejected\"", "tool call error", "rejected by user", "cancelled MCP")


def _parsed(tail: str, is_cut: bool) -> Iterator[object]:
    """The newest first, so that of JSON lines none before the turn is parsed. None for one that is damaged."""
    whole = None
    with suppress(ValueError, RecursionError):
        whole = json.loads(tail)
    if isinstance(listed := whole.get("messages") if isinstance(whole, dict) else whole, list):
        yield from reversed(listed)
        return
    # In the end of an indented object, as Gemini CLI once wrote, or of an array, each message opens at one depth.
    opening = {"\n}": "\n    {\n", "\n]": "\n  {\n"}.get(tail.rstrip()[-2:])
    parts = tail.split(opening or "\n")
    for index, part in reversed(list(enumerate(parts))):
        try:
            yield json.JSONDecoder().raw_decode("{" + part)[0] if opening else json.loads(part.strip(_PADDING))
        except (ValueError, RecursionError):
            # The first may be cut by the start of the tail, and the last still being written.
            is_excused = (is_cut or opening) if index == 0 else (index == len(parts) - 1 and not opening)
            if part.strip(_PADDING) and not is_excused:
                yield None


def _records(path: str) -> Iterator[Json | None]:
    """None for one that is damaged."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        start = file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        tail = file.read(_TAIL_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    has_any = False
    for record in _parsed(tail, is_cut=start > 0):
        has_any |= isinstance(record, dict)
        yield record if isinstance(record, dict) else None
    if not has_any and tail.strip() not in ("", "[]"):
        raise CairnError(f"The transcript's last {_TAIL_BYTES >> 10} KiB hold no whole JSON message in UTF-8.")


def _blocks(content: Any) -> list[Json]:
    blocks = content if isinstance(content, list) else [{"text": content}]
    return [block for block in blocks if isinstance(block, dict)]


def _typed(blocks: list[Json]) -> str:
    texts = (text_in(block, "text") for block in blocks)
    # Cursor wraps what was typed, and Codex's editor extension puts its context first.
    texts = (text.rpartition("<user_query>")[2].partition("</user_query>")[0] for text in texts)
    texts = (text.rpartition("## My request for Codex:")[2].strip() for text in texts)
    return "\n".join(text for text in texts if text and not text.startswith(_NOT_TYPED))


def _is_failure(result: object) -> bool:
    text = result if isinstance(result, str) else json.dumps(result)
    return bool(has_failed(result)) or any(mark in text[:400] for mark in _REFUSED)


class Turn:
    def __init__(self, path: str) -> None:
        self.prompt = ""
        # Tells this turn from another with the same prompt.
        self.mark = ""
        # Each tool's name and input, but for the calls that failed.
        self.calls: list[tuple[str, Json]] = []
        # How many of its records are damaged.
        self.unread = 0
        self._failed: set[str] = set()
        for record in _records(path):
            if record is None:
                self.unread += 1
            elif not (record.get("isSidechain") or record.get("isMeta")):
                self._take(record)
            if self.prompt:
                break

    def _take(self, record: Json) -> None:
        item = as_object(record.get("payload")) or as_object(record.get("message")) or record
        blocks = _blocks(item.get("content"))
        for block in (item, *blocks, *_blocks(item.get("toolCalls"))):
            self._take_block(block)
        if "user" in (item.get("role"), record.get("role"), record.get("type")):
            self.prompt, self.mark = _typed(blocks), text_in(record, "uuid", "id", "timestamp")

    def _take_block(self, block: Json) -> None:
        call = text_in(block, "tool_use_id", "call_id", "id")
        results = [block.get(name) for name in ("content", "output", "result") if call and name in block]
        # Gemini CLI keeps a call's result with the call.
        results += [as_object(part.get("functionResponse")).get("response") for part in _blocks(block.get("result"))]
        is_failure = block.get("is_error") or block.get("exit_code") or block.get("status") in ("error", "cancelled")
        if is_failure or any(map(_is_failure, results)):
            self._failed.add(call)
        elif (name := text_in(block, "name")) and not (call and call in self._failed):
            given = block.get("input") or block.get("arguments") or block.get("args")
            self.calls.append((name, as_object(given) or {"command": given}))
