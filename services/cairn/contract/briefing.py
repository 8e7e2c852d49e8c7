"""What an agent should know before it starts."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.checking import Citation
from cairn.contract.envelope import Scoped, Sent
from cairn.contract.fields import Count, RelativePath


class Brief(Scoped, Sent):
    """Rules, facts, the last conversation, changes, doubts and lessons, within a budget of tokens."""

    kind: Literal["brief"]
    budget: NotRequired[Count]
    reviewedOnly: NotRequired[bool]
    # The rule files that the client reads by itself.
    alreadyRead: NotRequired[Annotated[list[RelativePath], Field(max_length=limits.ALREADY_READ_MAX)]]
    # It is to be committed, so it holds only this project's own rules and facts.
    forFile: NotRequired[bool]


class Briefed(TypedDict):
    kind: Literal["briefed"]
    text: str  # fenced, or empty
    ids: list[str]
    toCheck: list[Citation]
    notices: list[str]
