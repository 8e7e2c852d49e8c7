"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Paged


class Accesses(Paged):
    kind: Literal["accesses"]


class AccessList(TypedDict):
    kind: Literal["accesses"]
