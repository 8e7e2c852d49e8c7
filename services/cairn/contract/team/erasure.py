"""Erasing facts and notes for good. docs/erasure.md has the rules."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.envelope import Sent
from cairn.contract.fields import Name


class Purge(Sent):
    """Exactly one of `ids`, `actor` and `ofProject` says what goes. The context's project never does."""

    kind: Literal["purge"]
    ids: NotRequired[list[Name]]
    actor: NotRequired[Name]
    ofProject: NotRequired[Name]
    dryRun: NotRequired[bool]
    idempotencyKey: NotRequired[Name]  # required, unless it is a dry run


class Erased(TypedDict):
    facts: int
    notes: int
    events: int
    receipts: int


class Backup(TypedDict):
    at: str
    path: str


class Purged(TypedDict):
    kind: Literal["purged"]
    dryRun: bool
    # The first of the facts and notes that go, derived ones among them. `erased` counts all.
    ids: list[str]
    erased: Erased
    # Sentences. What this server has yet to overwrite; the same key again answers with what is left by then.
    pending: list[str]
    # Sentences. What a purge never erases, and the copies that it cannot reach.
    stays: list[str]
    backups: list[Backup]
    # When the replica's history of it expires. Null if there is no replica.
    replicaUntil: str | None
    notices: list[str]
