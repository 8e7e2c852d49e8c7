"""The projects that a store knows."""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Scoped, Sent


class Projects(Scoped, Sent):
    """Every project that has ever had a fact or a note."""

    kind: Literal["projects"]


class ProjectList(TypedDict):
    kind: Literal["projects"]
    projects: list[str]
