"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Timed


class Pods(Timed):
    kind: Literal["pods"]


class PodList(TypedDict):
    kind: Literal["pods"]
