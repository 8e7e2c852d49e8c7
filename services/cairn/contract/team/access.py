"""PLACEHOLDER"""

from typing import Literal

from typing_extensions import TypedDict

from cairn.contract.envelope import Sent


class WhoAmI(Sent):
    kind: Literal["whoami"]


class Identity(TypedDict):
    kind: Literal["identity"]


AccessRequest = WhoAmI
AccessResponse = Identity
KINDS = frozenset({"whoami"})
