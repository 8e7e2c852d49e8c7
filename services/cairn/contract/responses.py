"""Every response kind. Clients tolerate fields that they do not know."""

from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.briefing import Briefed
from cairn.contract.checking import Citation, Recorded, StandsIn
from cairn.contract.counts import Detail
from cairn.contract.facts import Freshness
from cairn.contract.fields import BY_KIND
from cairn.contract.graph import (
    Defined,
    Entity,
    EntityList,
    Extended,
    Linked,
    Merged,
    Neighbourhood,
    Relation,
    SchemaReport,
    Unlinked,
)
from cairn.contract.lessons import LessonList
from cairn.contract.notes import Mode, Okf, Tier, Trust
from cairn.contract.reading import HitExplanation, Markup
from cairn.contract.review import Corrected, ProposalList, Reviewed, Stated
from cairn.contract.sources import CursorList, Ingested, SourceList
from cairn.contract.stored import Belief, Change, Fact, Interval, Note, Reason, Status
from cairn.contract.surveys.beliefs import BeliefList
from cairn.contract.surveys.inbox import InboxList
from cairn.contract.surveys.lineage import Traced
from cairn.contract.surveys.overview import OverviewReport
from cairn.contract.surveys.pods import PodList
from cairn.contract.surveys.projects import ProjectList
from cairn.contract.surveys.sessions import SessionList
from cairn.contract.team.access import AccessResponse
from cairn.contract.team.audit import AccessList
from cairn.contract.team.erasure import Purged
from cairn.contract.team.pushing import Pushed
from cairn.contract.tiers import Demoted, MarkedWrong, Swept, TidyList
from cairn.contract.why import Explained


class Similar(TypedDict):
    field: Literal["entity", "attribute"]
    name: str


class Asserted(TypedDict):
    kind: Literal["asserted"]
    fact: Fact
    displaced: list[str]
    disputes: list[str]
    confirmed: bool
    similar: list[Similar]
    notices: list[str]


class Retraction(TypedDict):
    factId: str
    retractedAt: str
    reason: str
    session: str


class Retracted(TypedDict):
    kind: Literal["retracted"]
    factId: str
    retraction: Retraction
    restored: list[str]


class Ended(TypedDict):
    kind: Literal["ended"]
    factId: str
    at: str
    recordedAt: str
    reason: str
    session: str


class Confirmed(TypedDict):
    kind: Literal["confirmed"]
    factId: str
    confirmedAt: str
    confirmations: int
    trust: Trust
    notices: NotRequired[list[str]]


class Undone(TypedDict):
    kind: Literal["undone"]
    session: str
    dryRun: bool
    voided: int
    removed: list[str]
    restored: list[str]
    kept: list[str]
    derived: list[str]
    shownTo: list[str]
    notices: list[str]


class Remembered(TypedDict):
    kind: Literal["remembered"]
    note: Note
    unchanged: bool
    relations: NotRequired[list[Stated]]
    notices: NotRequired[list[str]]


class Revised(TypedDict):
    kind: Literal["revised"]
    note: Note
    unchanged: bool


class Forgotten(TypedDict):
    kind: Literal["forgotten"]
    noteId: str
    forgottenAt: str
    at: str  # when it ends
    reason: str
    notices: list[str]


class PurgeRequest(TypedDict):
    noteId: str
    requestedAt: str
    reason: str
    actor: str
    session: str | None
    project: str | None


class PurgeList(TypedDict):
    kind: Literal["purges"]
    requests: list[PurgeRequest]
    nextCursor: NotRequired[str]


_ToGraph = Defined | Linked | Unlinked | Reviewed
_ToNotes = Remembered | Revised | Forgotten | Demoted
StepResponse = Asserted | Retracted | Ended | Confirmed | _ToNotes | _ToGraph | Undone


class Batched(TypedDict):
    kind: Literal["batched"]
    responses: list[Annotated[StepResponse, BY_KIND]]


class Recalled(TypedDict):
    kind: Literal["recalled"]
    beliefs: list[Belief]
    recalledAt: str
    validAt: str
    knownAt: str
    similar: list[Similar]
    toCheck: list[Citation]
    notices: NotRequired[list[str]]
    nextCursor: NotRequired[str]


class Hit(TypedDict):
    id: str
    kind: Literal["note", "fact"]
    source: str | None
    thread: str | None
    title: str | None
    text: str
    score: float
    freshness: Freshness
    trust: Trust
    at: str
    project: str | None
    # Left out when they say nothing, because every hit costs an agent context.
    version: NotRequired[int]
    heading: NotRequired[str]
    author: NotRequired[str]
    tags: NotRequired[list[str]]
    partial: NotRequired[bool]
    reasons: NotRequired[list[Reason]]
    disputedBy: NotRequired[list[str]]
    standsIn: NotRequired[StandsIn]
    duplicates: NotRequired[list[str]]
    tier: NotRequired[Tier]
    markedWrong: NotRequired[MarkedWrong]
    status: NotRequired[str]
    outsider: NotRequired[bool]
    okf: NotRequired[Okf]
    path: NotRequired[list[Relation]]
    explanation: NotRequired[HitExplanation]


class Found(TypedDict):
    kind: Literal["found"]
    hits: list[Hit]
    confident: bool
    mode: Mode
    reranked: bool
    notices: list[str]
    validAt: str
    knownAt: str
    toCheck: list[Citation]
    nextCursor: NotRequired[str]


class Use(TypedDict):
    sessions: int
    lastAt: str | None


class NoteWithText(Note):
    use: NotRequired[Use]  # left out if the record of use cannot be read
    markedWrong: NotRequired[MarkedWrong]
    text: str
    freshness: Freshness
    reasons: list[Reason]


class Content(TypedDict):
    kind: Literal["content"]
    id: str
    status: Literal[Status, "forgotten"]
    note: NotRequired[NoteWithText]
    rendered: NotRequired[list[Markup | str]]
    versions: NotRequired[int]
    reason: NotRequired[str]  # why it was forgotten
    revisionReason: NotRequired[str]
    endsAt: NotRequired[str]
    fact: NotRequired[Fact]
    belief: NotRequired[Belief]
    entity: NotRequired[Entity]
    toCheck: list[Citation]
    nextCursor: NotRequired[str]


class Listed(TypedDict):
    kind: Literal["listed"]
    notes: list[NoteWithText]
    validAt: str
    knownAt: str
    toCheck: list[Citation]
    nextCursor: NotRequired[str]


class Amendment(Change):
    undone: NotRequired[bool]


class HistoryEntry(TypedDict):
    fact: Fact
    status: Status
    recordedAt: str
    actor: str
    session: str | None
    effective: list[Interval]
    supersededBy: str | None
    confirmations: int
    amendments: list[Amendment]


class HistoryPage(TypedDict):
    kind: Literal["history"]
    entries: list[HistoryEntry]
    knownAt: str
    similar: list[Similar]
    nextCursor: NotRequired[str]


class Changed(TypedDict):
    kind: Literal["changed"]
    events: list[Change]
    position: int
    nextCursor: NotRequired[str]


class Indexing(TypedDict):
    pending: int
    model: str | None


class StatsReport(TypedDict):
    kind: Literal["stats"]
    project: str | None
    facts: int
    notes: int
    entities: int
    relations: int
    indexing: Indexing
    position: int
    bytes: int
    detail: NotRequired[Detail]


class Component(TypedDict):
    ok: bool
    message: str
    # Cairn works without it, so its failure does not fail the whole report.
    optional: NotRequired[bool]


class HealthReport(TypedDict):
    kind: Literal["health"]
    ok: bool
    version: str
    components: dict[str, Component]


class Error(TypedDict):
    code: str
    message: str
    remedy: dict[str, Any]
    index: NotRequired[int]


class Rejection(TypedDict):
    kind: Literal["rejected"]
    error: Error
    index: NotRequired[int]


_OfGraph = SchemaReport | EntityList | Neighbourhood | ProposalList
_OfSources = AccessList | Briefed | LessonList | Explained | SourceList | CursorList | PurgeList | TidyList
_Surveys = ProjectList | BeliefList | Traced | InboxList | SessionList | OverviewReport | PodList
ReadResponse = (
    Recalled | Found | Content | Listed | HistoryPage | Changed | StatsReport | _OfSources | _OfGraph | _Surveys
)
_Unbatched = Batched | Ingested | Merged | Extended | Corrected | Recorded | Swept | Purged | Pushed
Response = Annotated[StepResponse | _Unbatched | ReadResponse | HealthReport | AccessResponse | Rejection, BY_KIND]
