"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Timed


class Sessions(Timed):
    kind: Literal["sessions"]


class SessionList(TypedDict):
    kind: Literal["sessions"]
