"""Who is asking, as the server sees it, and what it answers."""

import json
from typing import NamedTuple

from cairn.contract.errors import Rejected

DEFAULT_WORKSPACE = "default"
# A stdio bridge marks its requests with this header. It can only take rights away.
DOOR_HEADER = "Cairn-Door"
REPLAYED_HEADER = "Idempotent-Replayed"


class Caller(NamedTuple):
    workspace: str = DEFAULT_WORKSPACE
    actor: str = "local"
    administrator: bool = True
    over_mcp: bool = False
    may_write: bool = True
    token: str | None = None  # its id, never its secret

    def as_agent(self) -> "Caller":
        return self._replace(administrator=False, over_mcp=True)


# Whom the log names for what mining and extraction store.
INDEXER = Caller(actor="indexer", administrator=False)


class Answer(NamedTuple):
    """A response as JSON bytes, so that a receipt is replayed byte for byte."""

    body: bytes
    status: int = 200
    replayed: bool = False

    @classmethod
    def refusing(cls, rejection: Rejected) -> "Answer":
        text = json.dumps(rejection.response(), ensure_ascii=False, separators=(",", ":"))
        return cls(text.encode(errors="replace"), rejection.status)
