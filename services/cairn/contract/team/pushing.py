"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Keyed


class Push(Keyed):
    kind: Literal["push"]


class Pushed(TypedDict):
    kind: Literal["pushed"]
