"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Timed


class Inbox(Timed):
    kind: Literal["inbox"]


class InboxList(TypedDict):
    kind: Literal["inbox"]
