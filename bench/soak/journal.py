"""What the soak's threads saw. They only append, and the judging reads it when they have ended."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Write(NamedTuple):
    workspace: str
    key: str
    kind: str
    attempts: int
    answer: dict


class Break(NamedTuple):
    """A request to this role that got no whole answer."""

    role: str
    began: float
    ended: float
    cause: str


class Outage(NamedTuple):
    role: str
    began: float
    dead: float
    back: float


class Sample(NamedTuple):
    at: float
    mib: dict


@dataclass
class Journal:
    faults: list = field(default_factory=list)
    # The kind and the role, of each request that was not rejected.
    carried_out: list = field(default_factory=list)
    writes: list = field(default_factory=list)
    # When, and the cause that it named.
    unavailable: list = field(default_factory=list)
    breaks: list = field(default_factory=list)
    outages: list = field(default_factory=list)
    memory: list = field(default_factory=list)
    wal: list = field(default_factory=list)
    # By workspace.
    logs: dict = field(default_factory=dict)
    # Each event of the stream, as its kind and time.
    streamed: list = field(default_factory=list)
    # Each file's last edition.
    editions: dict = field(default_factory=dict)
    moves: int = 0
    calm_from: float = 0
    calm_to: float = 0
