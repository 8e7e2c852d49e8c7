"""knowmind's tools and their arguments."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.fields import Name, NoteText, Share, Text, Time, Title, Words
from cairn.contract.graph import Aliases
from cairn.contract.notes import Tags
from cairn.contract.review import ProposalStatus
from cairn.contract.toolsets.declaring import READS, Continued, Declared, about, count

Node = Annotated[Name, about("An entry's id, or an entity's id, name or alias.")]
Entry = Annotated[Name, about("The id of the entry that says so.")]
MemoryType = Literal["semantic", "episodic", "procedural", "reference"]


class Statement(TypedDict):
    predicate: Annotated[Name, about("A type from knowmind_get_schema.")]
    object: Annotated[Name, about("A name. The entity is found or created.")]
    object_class: NotRequired[Name]
    object_description: NotRequired[Text]
    confidence: NotRequired[Annotated[Share, about("1.0 if verbatim, 0.7 if paraphrased; below that, leave it out.")]]


class Asked(Continued):
    query: Words
    k: NotRequired[Annotated[int, count(5, 25)]]


class Written(TypedDict):
    content: NoteText
    title: NotRequired[Title]
    source: NotRequired[Annotated[Text, about("Where it came from. It is a label, not a key.")]]
    relations: NotRequired[Annotated[list[Statement], Field(max_length=limits.NOTE_RELATIONS_MAX)]]


class RecallMemories(Asked):
    """Search memory by keyword, meaning and graph. If kein_belastbarer_treffer is true, there is probably no answer."""

    hops: NotRequired[Annotated[int, count(2, limits.HOPS_MAX, 0), about("How far to follow relations.")]]


class RecallAtTime(Asked):
    """Search what was valid at one time."""

    as_of: NotRequired[Annotated[Time, about("An RFC 3339 time with its zone, or a date. Default: now.")]]


class ListRecent(Continued):
    """The newest entries."""

    k: NotRequired[Annotated[int, count(10, 50)]]


class ListRelations(Continued):
    """The relations of an entry or an entity, in both directions."""

    memory_id: Node


class GetSchema(Continued):
    """The entity classes, and the relation types with the classes that each joins."""


class ListInferred(TypedDict):
    """Relations that were guessed from text or start from a document, for knowmind_review_inferred."""

    status: NotRequired[ProposalStatus]
    limit: NotRequired[Annotated[int, count(50, 200)]]
    offset: NotRequired[Annotated[int, Field(default=0, ge=0)]]


class GetStats(TypedDict):
    """Counts of memories, edges and chunks."""


class GetHealth(TypedDict):
    """The state of each component."""


class StoreMemory(Written):
    """Store a lasting result as a new entry; it never replaces another. Never a credential."""

    memory_type: NotRequired[Annotated[MemoryType, Field(default="semantic")]]
    tags: NotRequired[Tags]
    domain: NotRequired[Name]


class UploadDocument(Written):
    """Store a long text, searchable by passage. It replaces the upload with the same title, whose history stays."""

    replace: NotRequired[Annotated[bool, Field(default=True)]]


class UpdateFact(TypedDict):
    """Replace an entry that has changed. It keeps its id, and knowmind_recall_at_time finds the old version."""

    target_id: Name
    new_title: Title
    new_content: NoteText
    update_reason: NotRequired[Text]


class EndFact(TypedDict):
    """End an entry that stopped being true and has no successor. Its history stays."""

    target_id: Name
    valid_to: NotRequired[Annotated[Time, about("An RFC 3339 time with its zone, or a date. Default: now.")]]
    reason: NotRequired[Text]


class UpsertEntity(TypedDict):
    """Create an entity, or update the one with this name."""

    name: Name
    entity_class: Annotated[Name, about("One of knowmind_get_schema's entityClasses.")]
    description: NotRequired[Text]
    aliases: NotRequired[Aliases]


class UnlinkEntities(TypedDict):
    """End a relation, its inverse, and what was derived from it."""

    from_id: Node
    to_id: Node
    rel_type: Name


class LinkEntities(UnlinkEntities):
    """Relate two entities or entries by a type from knowmind_get_schema. The inverse holds with it."""

    evidence: NotRequired[Entry]
    confidence: NotRequired[Share]


class ReviewInferred(TypedDict):
    """Confirm or reject a relation from knowmind_list_inferred, or undo the last decision on it."""

    edge_id: Name
    decision: Literal["confirm", "reject", "undo"]
    evidence: NotRequired[Entry]
    from_id: NotRequired[Annotated[Name, about("The entity that is meant, if the relation starts from a document.")]]


_CURRENT = {
    "recall_memories": Declared(RecallMemories, READS),
    "recall_at_time": Declared(RecallAtTime, READS),
    "list_recent": Declared(ListRecent, READS),
    "list_relations": Declared(ListRelations, READS),
    "get_schema": Declared(GetSchema, READS),
    "list_inferred": Declared(ListInferred, READS),
    "get_stats": Declared(GetStats, READS),
    "get_health": Declared(GetHealth, READS),
    "store_memory": Declared(StoreMemory),
    "upload_document": Declared(UploadDocument, ("destructive",)),
    "update_fact": Declared(UpdateFact),
    "end_fact": Declared(EndFact, ("idempotent",)),
    "upsert_entity": Declared(UpsertEntity, ("idempotent",)),
    "link_entities": Declared(LinkEntities, ("idempotent",)),
    "unlink_entities": Declared(UnlinkEntities, ("destructive", "idempotent")),
    "review_inferred": Declared(ReviewInferred),
}
_SUCCESSORS = {
    "recall": "recall_memories",
    "health": "get_health",
    "stats": "get_stats",
    "schema": "get_schema",
    "entity": "upsert_entity",
    "link": "link_entities",
    "unlink": "unlink_entities",
}

TOOLS = {f"knowmind_{name}": tool for name, tool in _CURRENT.items()} | {
    f"knowmind_{old}": _CURRENT[name]._replace(successor=f"knowmind_{name}") for old, name in _SUCCESSORS.items()
}
