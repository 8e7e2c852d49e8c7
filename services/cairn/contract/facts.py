"""The parts of a fact, as a caller writes them."""

from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.evidence import EvidenceList
from cairn.contract.fields import BY_KIND, Name, Number, Seconds, Share, Text, Time
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX

Freshness = Literal["fresh", "stale", "expired"]


class TextValue(TypedDict):
    kind: Literal["text"]
    text: Text


class InstantValue(TypedDict):
    kind: Literal["instant"]
    at: Time


class ReferenceValue(TypedDict):
    kind: Literal["reference"]
    entity: Name


class QuantityValue(TypedDict):
    kind: Literal["quantity"]
    amount: Number
    unit: Name


class FlagValue(TypedDict):
    kind: Literal["flag"]
    flag: bool


Value = Annotated[TextValue | InstantValue | ReferenceValue | QuantityValue | FlagValue, BY_KIND]


class Told(TypedDict):
    kind: Literal["told"]
    by: Name
    session: NotRequired[Name]


class Observed(TypedDict):
    kind: Literal["observed"]
    command: Text
    session: NotRequired[Name]


Inferred = TypedDict(
    "Inferred",
    {
        "kind": Literal["inferred"],
        "from": Annotated[list[Name], Field(min_length=1, max_length=limits.PREMISES_MAX)],
        "session": NotRequired[Name],
    },
)

Provenance = Annotated[Told | Observed | Inferred, BY_KIND]


class UntilSuperseded(TypedDict):
    kind: Literal["until-superseded"]


class Expires(TypedDict):
    kind: Literal["expires"]
    at: Time


class Ttl(TypedDict):
    kind: Literal["ttl"]
    staleAfterSeconds: Seconds


class Reverify(TypedDict):
    kind: Literal["reverify"]
    command: Text
    staleAfterSeconds: Seconds


Validity = Annotated[UntilSuperseded | Expires | Ttl | Reverify, BY_KIND]


def _not_reserved(attribute: str) -> str:
    if attribute.startswith(RESERVED_ATTRIBUTE_PREFIX):
        raise ValueError(f"names that begin with {RESERVED_ATTRIBUTE_PREFIX!r} are reserved")
    return attribute


class Draft(TypedDict):
    entity: Name
    attribute: Annotated[Name, AfterValidator(_not_reserved)]
    value: Value
    provenance: Provenance
    validity: Validity
    confidence: NotRequired[Share]
    validFrom: NotRequired[Time]
    validTo: NotRequired[Time]
    shared: NotRequired[bool]
    evidence: NotRequired[EvidenceList]
