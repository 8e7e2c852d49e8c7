"""Who is asking, as the server sees it, and what it answers."""

import json
import re
from typing import Literal, NamedTuple

from cairn.contract.errors import Rejected

DEFAULT_WORKSPACE = "default"
# A stdio bridge marks its requests with this header. It can only take rights away.
DOOR_HEADER = "Cairn-Door"
# A gateway names the address that it is published on. It too can only take rights away.
GATEWAY_HEADER = "Cairn-Gateway-Bind"
REPLAYED_HEADER = "Idempotent-Replayed"
VERSION_HEADER = "Cairn-Version"
# With it, whoever runs the server acts in another workspace.
WORKSPACE_HEADER = "Cairn-Workspace"
# A folder's name on every file system, whether or not that tells cases apart.
WORKSPACE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")
WORKSPACE_RULE = "must be 1 to 63 of a-z, 0-9, - and _, and begin with a letter or a digit"
RESERVED_ACTORS = ("indexer", "local", "writer")

Rights = Literal["read", "write", "admin"]


class Caller(NamedTuple):
    workspace: str = DEFAULT_WORKSPACE
    actor: str = "local"
    administrator: bool = True
    over_mcp: bool = False
    may_write: bool = True
    token: str | None = None  # its id, never its secret
    is_service: bool = False
    is_stranger: bool = False  # gave no token where one is required, so reaches only the open routes

    @property
    def rights(self) -> Rights:
        return "admin" if self.administrator else "write" if self.may_write else "read"

    @property
    def runs_server(self) -> bool:
        return self.administrator and self.workspace == DEFAULT_WORKSPACE

    def as_agent(self) -> "Caller":
        return self._replace(administrator=False, over_mcp=True)


# Whom the log names for what mining and extraction store.
INDEXER = Caller(actor="indexer", administrator=False)
# And for what the writer does unasked, such as a promotion.
WRITER = Caller(actor="writer", administrator=False)
STRANGER = Caller(actor="", administrator=False, may_write=False, is_stranger=True)


class Answer(NamedTuple):
    """A response as JSON bytes, so that a receipt is replayed byte for byte."""

    body: bytes
    status: int = 200
    replayed: bool = False

    @property
    def outcome(self) -> str:
        """`ok`, `replayed` or a rejection's code."""
        if self.body.startswith(b'{"kind":"rejected"'):
            return str(json.loads(self.body)["error"]["code"])
        return "replayed" if self.replayed else "ok"

    @classmethod
    def refusing(cls, rejection: Rejected) -> "Answer":
        text = json.dumps(rejection.response(), ensure_ascii=False, separators=(",", ":"))
        return cls(text.encode(errors="replace"), rejection.status)
