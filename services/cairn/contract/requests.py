"""Every request kind.

These are typed dictionaries, not models: a parsed request holds what the caller wrote and no defaults, which is
exactly what an idempotency key is compared by.
"""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.briefing import Brief
from cairn.contract.checking import Record
from cairn.contract.envelope import Keyed, Paged, Scoped, Sent, Timed
from cairn.contract.evidence import EvidenceList
from cairn.contract.facts import Draft, Provenance
from cairn.contract.fields import BY_KIND, Count, Name, Position, Share, Text, Time, Words
from cairn.contract.graph import Description, Direction, Ends, Extension, Names, NoteRelation, Pair
from cairn.contract.lessons import LessonType
from cairn.contract.notes import Filter, Mode, NoteChanges, NoteDraft
from cairn.contract.review import Feedback, Proposals, Review, ReviewStep
from cairn.contract.sources import Feed, IngestedNote, Outcome
from cairn.contract.surveys.beliefs import Beliefs
from cairn.contract.surveys.inbox import Inbox
from cairn.contract.surveys.lineage import Lineage
from cairn.contract.surveys.overview import Overview
from cairn.contract.surveys.pods import Pods
from cairn.contract.surveys.projects import Projects
from cairn.contract.surveys.sessions import Sessions
from cairn.contract.team.access import AccessRequest
from cairn.contract.team.audit import Accesses
from cairn.contract.team.erasure import Purge
from cairn.contract.team.pushing import Push
from cairn.contract.tiers import Demote, DemoteStep, Sweep, Tidy
from cairn.contract.why import Why

OnConflict = Literal["fail", "supersede", "add", "dispute"]


class AssertStep(Scoped):
    kind: Literal["assert"]
    onConflict: OnConflict
    draft: Draft
    ifCurrent: NotRequired[Name]


class RetractStep(Scoped):
    kind: Literal["retract"]
    factId: Name
    reason: Text


class EndStep(Scoped):
    kind: Literal["end"]
    factId: Name
    at: NotRequired[Time]
    reason: Text


class ConfirmStep(Scoped):
    kind: Literal["confirm"]
    factId: Name
    provenance: Provenance
    evidence: NotRequired[EvidenceList]
    reviewed: NotRequired[bool]


class UndoStep(TypedDict):
    kind: Literal["undo"]
    session: Name
    reason: Text
    project: NotRequired[Name]


class RememberStep(Scoped):
    kind: Literal["remember"]
    note: NoteDraft
    relations: NotRequired[Annotated[list[NoteRelation], Field(max_length=limits.NOTE_RELATIONS_MAX)]]


class ReviseStep(Scoped):
    kind: Literal["revise"]
    noteId: Name
    note: NoteChanges
    ifVersion: NotRequired[Count]
    reason: NotRequired[Text]


class ForgetStep(Scoped):
    kind: Literal["forget"]
    noteId: Name
    reason: Text
    at: NotRequired[Time]
    purge: NotRequired[bool]


class DefineStep(Description, Scoped):
    kind: Literal["define"]


class LinkStep(Ends, Scoped):
    kind: Literal["link"]
    provenance: Provenance
    confidence: NotRequired[Share]
    evidence: NotRequired[EvidenceList]
    onConflict: NotRequired[Literal["supersede", "fail", "dispute"]]


class UnlinkStep(Ends, Scoped):
    kind: Literal["unlink"]
    reason: NotRequired[Text]


_OfFacts = AssertStep | RetractStep | EndStep | ConfirmStep
_OfNotes = RememberStep | ReviseStep | ForgetStep | DemoteStep
Step = Annotated[_OfFacts | _OfNotes | DefineStep | LinkStep | UnlinkStep | ReviewStep | UndoStep, BY_KIND]


class Assert(AssertStep, Keyed):
    """Record a new fact."""


class Retract(RetractStep, Keyed):
    """The fact was never true."""


class End(EndStep, Keyed):
    """The fact stopped being true."""


class Confirm(ConfirmStep, Keyed):
    """The fact was checked again."""


class Remember(RememberStep, Keyed):
    """Store a memo or a document."""


class Revise(ReviseStep, Keyed):
    """A new version of a note. Fields that are left out stay as they were."""


class Forget(ForgetStep, Keyed):
    """End a note. Its history stays."""


class Define(DefineStep, Keyed):
    """Create an entity, or update the one with this name."""


class Link(LinkStep, Keyed):
    """Relate two entities or notes."""


class Unlink(UnlinkStep, Keyed):
    """End a relation, and what was derived from it."""


class Merge(Pair, Scoped, Keyed):
    """Two entities, or two attributes, are one. Undo the session that it answers with to take it back."""

    kind: Literal["merge"]
    field: NotRequired[Literal["entity", "attribute"]]
    reason: NotRequired[Text]


class Extend(Extension, Scoped, Keyed):
    """Add classes, relation types and rules to the schema. Only an administrator can."""

    kind: Literal["extend"]


class Undo(UndoStep, Sent):
    """Void all that one session did. A dry run needs no key."""

    idempotencyKey: NotRequired[Name]
    dryRun: NotRequired[bool]


class Batch(Scoped, Keyed):
    """Writes, all or none, under one key."""

    kind: Literal["batch"]
    requests: Annotated[list[Step], Field(min_length=1, max_length=limits.BATCH_REQUESTS_MAX)]


class Ingest(Feed, Scoped, Keyed):
    """Notes that a client read from a source, committed with the cursors that say how far it got."""

    kind: Literal["ingest"]
    notes: NotRequired[Annotated[list[IngestedNote], Field(max_length=limits.BATCH_REQUESTS_MAX)]]
    ended: NotRequired[Annotated[list[Name], Field(max_length=limits.BATCH_REQUESTS_MAX)]]
    cursors: NotRequired[Annotated[dict[Text, Text], Field(max_length=limits.INGEST_CURSORS_MAX)]]
    dropCursors: NotRequired[Annotated[list[Text], Field(max_length=limits.INGEST_CURSORS_MAX)]]
    options: NotRequired[Annotated[dict[Name, Text], Field(max_length=limits.METADATA_MAX)]]
    outcome: NotRequired[Outcome]
    remove: NotRequired[bool]


class AllQuery(TypedDict):
    kind: Literal["all"]


class EntityQuery(TypedDict):
    kind: Literal["entity"]
    entity: Name


class AttributeQuery(TypedDict):
    kind: Literal["attribute"]
    attribute: Name


class ExactQuery(TypedDict):
    kind: Literal["exact"]
    entity: Name
    attribute: Name


class PrefixQuery(TypedDict):
    kind: Literal["prefix"]
    entity: NotRequired[Name]
    attribute: NotRequired[Name]


Query = Annotated[AllQuery | EntityQuery | AttributeQuery | ExactQuery | PrefixQuery, BY_KIND]


class Recall(Timed):
    """What was believed at `knownAt` about `validAt`."""

    kind: Literal["recall"]
    query: Query


class Search(Timed):
    """Ranked notes and facts."""

    kind: Literal["search"]
    query: Words
    mode: NotRequired[Mode]
    rerank: NotRequired[bool]
    groupBy: NotRequired[Literal["note", "thread"]]
    filter: NotRequired[Filter]
    budget: NotRequired[Count]
    hops: NotRequired[Annotated[int, Field(ge=0, le=limits.HOPS_MAX)]]
    explain: NotRequired[bool]


class ReadOne(Scoped, Sent):
    """One note, fact or entity, whole."""

    kind: Literal["read"]
    id: Name
    version: NotRequired[Count]
    cursor: NotRequired[Name]
    maxBytes: NotRequired[Count]
    render: NotRequired[bool]
    validAt: NotRequired[Time]
    knownAt: NotRequired[Time]


class Recent(Timed):
    """The latest notes."""

    kind: Literal["recent"]
    filter: NotRequired[Filter]


class Lessons(Timed):
    """Problems met before that look like this text or error; with no query, the latest lessons."""

    kind: Literal["lessons"]
    query: NotRequired[Words]
    type: NotRequired[LessonType]
    noteId: NotRequired[Name]


class ReadSchema(Scoped, Sent):
    """The classes, relation types and rules."""

    kind: Literal["schema"]


_OfClass = TypedDict("_OfClass", {"class": NotRequired[Name]})


class Entities(_OfClass, Timed):
    """Entities with this in a name or an alias."""

    kind: Literal["entities"]
    query: NotRequired[Name]


class Related(Timed):
    """Neighbours, each with its path."""

    kind: Literal["related"]
    id: Name
    hops: NotRequired[Annotated[int, Field(ge=1, le=limits.HOPS_MAX)]]
    types: NotRequired[Names]
    direction: NotRequired[Direction]
    each: NotRequired[Literal["node", "relation"]]


class Purges(Paged):
    """The standing requests that an administrator erase a note."""

    kind: Literal["purges"]


class Sources(Paged):
    """What has been ingested, and when it last ran."""

    kind: Literal["sources"]


class Cursors(Feed, Paged):
    """How far a source has been read."""

    kind: Literal["cursors"]


class History(Paged):
    """Every version of an entity's facts."""

    kind: Literal["history"]
    entity: Name
    attribute: NotRequired[Name]


class Changes(Paged):
    """The log after a position."""

    kind: Literal["changes"]
    since: NotRequired[Position]


class Stats(Scoped, Sent):
    """What the store holds."""

    kind: Literal["stats"]
    detail: NotRequired[bool]


class Health(Scoped, Sent):
    """Each component's state."""

    kind: Literal["health"]


_ToGraph = Define | Link | Unlink | Merge | Extend | Review | Feedback
_OfGraph = ReadSchema | Entities | Related | Proposals
Write = (
    Record
    | Assert
    | Retract
    | End
    | Confirm
    | Remember
    | Revise
    | Forget
    | Demote
    | Sweep
    | _ToGraph
    | Undo
    | Batch
    | Ingest
    | Purge
    | Push
)
_OfSources = Accesses | Why | Sources | Cursors | Purges | Tidy
_Surveys = Projects | Beliefs | Lineage | Inbox | Sessions | Overview | Pods
Read = Recall | Brief | ReadOne | Recent | History | Changes | Stats | _OfSources | _OfGraph | _Surveys
Request = Annotated[Write | Read | Search | Lessons | Health | AccessRequest, BY_KIND]
