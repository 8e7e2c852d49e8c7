"""The fields that many request kinds share."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.blame import Blame
from cairn.contract.evidence import Evidence
from cairn.contract.fields import Count, Name, Position, Text, Time


class Verdict(TypedDict):
    """What a client found when it checked one entry of `toCheck`."""

    factId: Name
    index: Position
    status: Literal["holds", "changed", "missing"]
    message: NotRequired[Text]
    # It was cited in work that the checkout does not have, such as another branch.
    elsewhere: NotRequired[bool]


class Context(TypedDict, total=False):
    """What a client fills in by itself. It is never compared."""

    project: Name
    folder: Text
    session: Name
    agent: Name
    blame: Blame
    # The request's evidence as it is written, each with what the client found there.
    captured: list[Evidence]
    # The project whose checkout that was, since a shared fact has none of its own.
    checkout: Name
    # The agent did not ask for this read, as when a hook searches in order to inject. It is no use of a note.
    unasked: bool
    verdicts: Annotated[list[Verdict], Field(max_length=limits.VERDICTS_MAX)]


class Scoped(TypedDict, total=False):
    project: Name
    session: Name


class Sent(TypedDict, total=False):
    context: Context


class Keyed(Sent):
    idempotencyKey: Name


class Paged(Scoped, Sent, total=False):
    limit: Count
    cursor: Name
    maxBytes: Count


class Timed(Paged, total=False):
    validAt: Time
    knownAt: Time
