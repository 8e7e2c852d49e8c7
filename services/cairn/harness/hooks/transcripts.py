"""The last turn of a conversation, from the tail of any client's transcript."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cairn.contract.errors import CairnError
from cairn.harness.hooks.protocol import Json, as_object, has_failed, text_in

_TAIL_BYTES = 512 * 1024
# What clients write in the user's name.
_NOT_TYPED = ("<", "# AGENTS.md instructions", "[Request interrupted", "Stop hook feedback", "This session is being")
_REFUSED = ('"kind":"rejected"', r"\"kind\":\"rejected\"", "tool call error", "rejected by user", "cancelled MCP")


def _parsed(tail: str) -> Iterator[object]:
    """The newest first, so that of JSON lines none before the turn is parsed."""
    whole = None
    with suppress(ValueError, RecursionError):
        whole = json.loads(tail)
    if isinstance(listed := whole.get("messages") if isinstance(whole, dict) else whole, list):
        yield from reversed(listed)
        return
    # In the end of an indented object, as Gemini CLI once wrote, or of an array, each message opens at one depth.
    opening = {"\n}": "\n    {\n", "\n]": "\n  {\n"}.get(tail.rstrip()[-2:])
    for part in reversed(tail.split(opening or "\n")):
        # One may be cut by the start of the tail, or still being written.
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode("{" + part)[0] if opening else json.loads(part)


def _records(path: str) -> Iterator[Json]:
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        tail = file.read(_TAIL_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    records = (record for record in _parsed(tail) if isinstance(record, dict))
    if (newest := next(records, None)) is not None:
        yield newest
        yield from records
    elif tail.strip() not in ("", "[]"):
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
        self._failed: set[str] = set()
        for record in _records(path):
            if not (record.get("isSidechain") or record.get("isMeta")):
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
