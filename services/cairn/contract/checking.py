"""Evidence to check, and the verdicts that are kept for readers with no checkout."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.envelope import Keyed, Scoped, Verdict
from cairn.contract.evidence import Evidence
from cairn.contract.fields import Name


class Citation(Evidence):
    factId: str
    index: int
    project: str | None  # whose checkout it is in
    # The live fact that superseded this one, which may stand in for it.
    standsFor: NotRequired[str]
    # A check has recorded that it fails, so a verdict that it holds makes a difference.
    recorded: NotRequired[bool]


class Record(Scoped, Keyed):
    """What a check of the default branch found. It applies wherever a read brings no verdict of its own."""

    kind: Literal["record"]
    verdicts: Annotated[list[Verdict], Field(max_length=limits.VERDICTS_MAX)]
    commit: NotRequired[Name]


class Recorded(TypedDict):
    kind: Literal["recorded"]
    changed: int


class StandsIn(TypedDict):
    """On a superseded fact that is given because its successor is not true in this checkout."""

    factId: str  # the successor
    message: str
