"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Timed


class Overview(Timed):
    kind: Literal["overview"]


class OverviewReport(TypedDict):
    kind: Literal["overview"]
