"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Timed


class Lineage(Timed):
    kind: Literal["lineage"]


class Traced(TypedDict):
    kind: Literal["traced"]
