"""Merging another store's memory into this one.

An *origin* names an event of the other store, and means nothing here. Items refer to each other by origins, in
`of`, in the ends of a link and in an inference's `from`, so that the sender never needs this store's ids.
"""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract.envelope import Scoped, Sent
from cairn.contract.evidence import EvidenceList
from cairn.contract.facts import Draft, Provenance
from cairn.contract.fields import BY_KIND, Name, Share, Text, Time
from cairn.contract.graph import Aliases, Classed
from cairn.contract.limits import PUSH_ITEMS_MAX, PUSH_OFFER_MAX
from cairn.contract.notes import NoteDraft

Origin = Annotated[str, Field(pattern=r"^[0-9a-f]{16,64}$")]


class _Item(TypedDict):
    origin: Origin


class FactItem(_Item):
    kind: Literal["fact"]
    onConflict: Literal["fail", "supersede", "add", "dispute"]  # towards the sender's own facts only
    draft: Draft
    isRetracted: NotRequired[bool]  # a later item says so; until then it displaces nothing for good
    checkedAt: NotRequired[Time]  # when it was asserted there; it ages from then


class NoteItem(_Item):
    kind: Literal["note"]
    note: NoteDraft
    of: NotRequired[Origin]  # the first version
    shared: NotRequired[bool]
    reason: NotRequired[Text]


class EntityEnd(Classed):
    kind: Literal["entity"]
    name: Name
    aliases: NotRequired[Aliases]
    description: NotRequired[Text]


class NoteEnd(TypedDict):
    kind: Literal["note"]
    of: Origin


LinkEnd = Annotated[EntityEnd | NoteEnd, BY_KIND]
_Ends = TypedDict("_Ends", {"from": LinkEnd, "type": Name, "to": LinkEnd})


class LinkItem(_Ends, _Item):
    kind: Literal["link"]
    provenance: Provenance
    confidence: NotRequired[Share]
    evidence: NotRequired[EvidenceList]


class ConfirmItem(_Item):
    kind: Literal["confirm"]
    of: Origin
    provenance: Provenance
    evidence: NotRequired[EvidenceList]
    reviewed: NotRequired[bool]
    checkedAt: NotRequired[Time]


class MarkItem(_Item):
    kind: Literal["mark"]
    of: Origin
    mark: Literal["retracted", "ended", "forgotten", "gone", "demoted"]
    reason: Text
    at: NotRequired[Time]


Item = Annotated[FactItem | NoteItem | LinkItem | ConfirmItem | MarkItem, BY_KIND]


class Push(Scoped, Sent):
    """Merge another store's history, oldest first. `offer` asks which origins are new. A dry run needs no key."""

    kind: Literal["push"]
    items: NotRequired[Annotated[list[Item], Field(max_length=PUSH_ITEMS_MAX)]]
    offer: NotRequired[Annotated[list[Origin], Field(max_length=PUSH_OFFER_MAX)]]
    idempotencyKey: NotRequired[Name]
    dryRun: NotRequired[bool]


class Landing(TypedDict):
    """`same`: this store had it. `kept`: this store's own stands instead. `known`: it was pushed before."""

    origin: str
    outcome: Literal["added", "same", "kept", "known", "refused"]
    id: NotRequired[str]
    disputes: NotRequired[list[str]]
    message: NotRequired[str]


class Pushed(TypedDict):
    kind: Literal["pushed"]
    session: str
    dryRun: bool
    wanted: list[str]
    landings: list[Landing]
