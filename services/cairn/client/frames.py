"""The protocol of the writer's and the indexer's sockets: a fixed header, then JSON.

`STOP` must keep its form in every version.
"""

import json
import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from cairn.contract.errors import too_large
from cairn.contract.limits import FRAME_BYTES_MAX

_HEADER = struct.Struct(">IIH?")


class Op(IntEnum):
    WRITE = 1  # [caller, parsed request, its digest]
    SHOWN = 2  # [workspace, [[id, session], ...], number lost, the same for what was used]
    PING = 3  # workspace; for the indexer, [workspace]
    STOP = 4
    VECTORS = 5  # [workspace, model's fingerprint, [[digest in hex, vector in base64], ...]]
    # For the indexer. Any status but 200 comes with a sentence that says why.
    COMPARE = 6  # [workspace, query] -> a float32 for each passage, then a byte: whether it reads the language
    RERANK = 7  # [query, [text, ...]] -> [logit, ...]
    # For the writer again.
    MINED = 8  # [workspace, what memory/lessons/recording.py calls Mined]
    CONTROL = 9  # a change to tokens or workspaces: see writer/control.py
    ACCESSED = 10  # entries for the access log: see writer/auditing.py


class Frame(NamedTuple):
    tag: int  # pairs an answer with its request
    code: int  # an Op going in, an HTTP status coming out
    replayed: bool
    payload: bytes


def pack(tag: int, code: int, payload: bytes = b"", replayed: bool = False) -> bytes:
    return _HEADER.pack(len(payload), tag, code, replayed) + payload


def refusal(buffer: bytearray) -> bytes | None:
    """The last answer on a connection, if the frame that has begun is too large to wait for."""
    if len(buffer) < _HEADER.size or (header := _HEADER.unpack_from(buffer))[0] <= FRAME_BYTES_MAX:
        return None
    rejection = too_large("message", f"is over the limit of {FRAME_BYTES_MAX:,} bytes")
    return pack(header[1], rejection.status, json.dumps(rejection.response()).encode())


def unpack(buffer: bytearray) -> Iterator[Frame]:
    """Take the whole frames off the front of the buffer."""
    while len(buffer) >= _HEADER.size:
        length, tag, code, replayed = _HEADER.unpack_from(buffer)
        end = _HEADER.size + length
        if len(buffer) < end:
            return
        payload = bytes(buffer[_HEADER.size : end])
        del buffer[:end]
        yield Frame(tag, code, replayed, payload)
