"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Keyed


class Purge(Keyed):
    kind: Literal["purge"]


class Purged(TypedDict):
    kind: Literal["purged"]
