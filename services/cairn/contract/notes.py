"""The parts of a note and of a search, as a caller writes them."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.evidence import EvidenceList
from cairn.contract.facts import Validity
from cairn.contract.fields import Name, NoteText, Position, Share, Text, Time, Title

Tier = Literal["episodic", "semantic", "procedural"]
Trust = Literal["unverified", "machine-confirmed", "human-reviewed"]
Mode = Literal["keyword", "semantic", "hybrid"]
Tags = Annotated[list[Name], Field(max_length=limits.TAGS_MAX)]


class Signed(TypedDict, total=False):
    by: Name
    at: Time


class OkfSource(TypedDict, total=False):
    resource: Text
    title: Title
    author: Name
    lastModified: Time


class Okf(TypedDict, total=False):
    """What a page in the Open Knowledge Format says about itself."""

    version: Name
    concept: Name
    type: Name
    status: Literal["draft", "stable", "deprecated"]
    trust: Trust
    resource: Text
    generated: Signed
    verified: Annotated[list[Signed], Field(max_length=limits.OKF_VERIFICATIONS_MAX)]
    staleAfter: Time
    sourcesTotal: Position
    sources: Annotated[list[OkfSource], Field(max_length=limits.OKF_SOURCES_MAX)]


class Standing(TypedDict, total=False):
    """What a note's origin says of it. Stored and returned only where it is given."""

    status: Name
    trust: Trust
    outsider: bool
    okf: Okf


class Described(Standing, total=False):
    """All of a note but its text and its source."""

    title: Title
    tags: Tags
    at: Time
    author: Name
    thread: Name
    type: Name
    tier: Tier
    confidence: Share
    validity: Validity
    metadata: Annotated[dict[Name, Text], Field(max_length=limits.METADATA_MAX)]
    evidence: EvidenceList


class NoteDraft(Described):
    source: NotRequired[Name]
    text: NoteText


class NoteChanges(Described):
    source: NotRequired[Name]
    text: NotRequired[NoteText]


class Filter(TypedDict, total=False):
    """Every field must hold. A fact passes only `kind`, `ids`, `project`, `since` and `until`."""

    kind: Literal["note", "fact"]
    ids: Annotated[list[Name], Field(min_length=1, max_length=limits.FILTER_IDS_MAX)]
    tags: Tags
    type: Name
    tier: Tier
    source: Name
    sourcePrefix: Name
    cites: bool
    project: Name
    author: Name
    thread: Name
    since: Time
    until: Time
