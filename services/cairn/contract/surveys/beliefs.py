"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Timed


class Beliefs(Timed):
    kind: Literal["beliefs"]


class BeliefList(TypedDict):
    kind: Literal["beliefs"]
