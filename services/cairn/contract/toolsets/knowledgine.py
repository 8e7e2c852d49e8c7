"""knowledgine's tools and their arguments."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.fields import Name, NoteText, Seconds, Text, Time, Title, Words
from cairn.contract.names import entity_id, note_id
from cairn.contract.notes import Mode, Tags, Tier
from cairn.contract.toolsets.declaring import READS, Continued, Declared, about, count

# Each is a search of its own.
_PROJECTS_MAX = 10
_MEMORIES_MAX = 100


def _numbered(name_of: Callable[[int], str]) -> PlainValidator:
    """7, "7" and Cairn's own form all become Cairn's."""
    form = re.compile(rf"(?:{name_of(0)[:2]})?([0-9]{{1,18}})")

    def check(value: Any) -> str:
        if not (match := isinstance(value, int | str) and form.fullmatch(str(value))):
            raise ValueError(f"must be a number such as 7, or an id such as {name_of(7)}")
        return name_of(int(match[1]))

    return PlainValidator(check)


def _checked(metadata: dict[str, Any]) -> dict[str, Any]:
    confidence = metadata.get("confidence", 0)
    if type(confidence) not in (int, float) or not 0 <= confidence <= 1:
        raise ValueError("its confidence must be a number from 0 to 1")
    json.dumps(metadata, allow_nan=False)
    return metadata


_KNOWN = {name: {"type": "string"} for name in ("source", "project", "sessionId")}
_CONFIDENCE = {"confidence": {"type": "number", "minimum": 0, "maximum": 1}}

NoteId = Annotated[str, _numbered(note_id), WithJsonSchema({"type": "integer"})]
MemoryId = Annotated[str, _numbered(note_id), WithJsonSchema({"type": "string"})]
EntityId = Annotated[str, _numbered(entity_id), WithJsonSchema({"type": "integer"})]
EntityType = Annotated[Name, about("person, project, technology, concept, tool, organization or event.")]
Metadata = Annotated[
    dict[Name, Any],
    AfterValidator(_checked),
    WithJsonSchema({"type": "object", "properties": _KNOWN | _CONFIDENCE, "additionalProperties": {}}),
]
Off = Annotated[bool, Field(default=False)]
Limit = Annotated[int, count(20, limits.HITS_MAX)]


class SearchKnowledge(Continued):
    """Search notes, memories and facts with words or a pasted error. If confident is false, there is probably no
    answer. recall_memory reads a note whole, with its noteId in filter.memoryIds."""

    query: Words
    limit: NotRequired[Limit]
    mode: NotRequired[Annotated[Mode, Field(default="keyword")]]
    agentic: NotRequired[Annotated[Off, about("The same as includeDeprecated.")]]
    includeDeprecated: NotRequired[Off]
    projects: NotRequired[Annotated[list[Name], Field(max_length=_PROJECTS_MAX), about("Only these. Default: all.")]]


class FindRelated(Continued):
    """The notes, problem and solution pairs, and entities around one note. Give noteId or filePath."""

    noteId: NotRequired[NoteId]
    filePath: NotRequired[Name]
    limit: NotRequired[Annotated[int, count(5, limits.HITS_MAX)]]
    maxHops: NotRequired[Annotated[int, count(1, limits.HOPS_MAX), about("How far to go from each entity.")]]


class GetStats(TypedDict):
    """Counts of notes, patterns, links and the graph."""


class SearchEntities(Continued):
    """Find entities by part of a name or an alias."""

    query: Name
    limit: NotRequired[Limit]


class GetEntityGraph(Continued):
    """An entity with its observations, relations and notes. Give entityId or entityName."""

    entityId: NotRequired[EntityId]
    entityName: NotRequired[Name]


class ReportExtractionError(TypedDict):
    """Report an entity that is none, has the wrong type, or was missed. What is stored is repaired at once."""

    entityName: Name
    errorType: Literal["false_positive", "wrong_type", "missed_entity"]
    entityType: NotRequired[EntityType]
    correctType: NotRequired[EntityType]
    noteId: NotRequired[Annotated[NoteId, about("If it was a false positive, or was missed, only in this note.")]]
    details: NotRequired[Text]


class CaptureKnowledge(TypedDict):
    """Store a lesson, a decision or a fix as a new note; it never replaces another. Never a credential."""

    content: NoteText
    title: NotRequired[Annotated[Title, about("Default: the first 50 characters.")]]
    tags: NotRequired[Tags]
    source: NotRequired[Name]


class StoreMemory(TypedDict):
    """Store a memory, which search_knowledge finds too. Use moves it up the layers. Never a credential."""

    content: NoteText
    layer: NotRequired[Annotated[Tier, Field(default="episodic")]]
    tags: NotRequired[Tags]
    metadata: NotRequired[Metadata]
    ttl: NotRequired[Annotated[Seconds, about("Seconds until it expires.")]]


class MemoryFilter(TypedDict, total=False):
    layer: Tier
    tags: Annotated[Tags, about("All must match.")]
    createdAfter: Time
    createdBefore: Time
    memoryIds: Annotated[list[MemoryId], Field(max_length=_MEMORIES_MAX)]


class RecallMemory(Continued):
    """The memories that fit a query best, or with none the newest. One marked partial comes whole by memoryIds."""

    query: NotRequired[Words]
    filter: NotRequired[MemoryFilter]
    limit: NotRequired[Annotated[int, count(10, _MEMORIES_MAX)]]
    includeVersionHistory: NotRequired[Off]
    asOf: NotRequired[Annotated[Time, about("An RFC 3339 time with its zone, or a date.")]]
    cursor: NotRequired[Annotated[Name, about("A long memory's nextCursor, with its id alone in memoryIds.")]]


class UpdateMemory(TypedDict):
    """Change a memory. It keeps its id and always gets a new version, even with createVersion false."""

    id: MemoryId
    content: NotRequired[NoteText]
    summary: NotRequired[Title]
    tags: NotRequired[Annotated[Tags, about("Replaces the tags.")]]
    metadata: NotRequired[Annotated[Metadata, about("Merged into what is there.")]]
    createVersion: NotRequired[Annotated[bool, Field(default=True)]]


class ForgetMemory(TypedDict):
    """End a memory; its history stays. hard erases nothing itself: it also asks an administrator for a purge."""

    id: MemoryId
    reason: NotRequired[Text]
    hard: NotRequired[Off]


class GetMemoryCapabilities(TypedDict):
    """What the memory tools support."""


TOOLS = {
    "search_knowledge": Declared(SearchKnowledge, READS),
    "find_related": Declared(FindRelated, READS),
    "get_stats": Declared(GetStats, READS),
    "search_entities": Declared(SearchEntities, READS),
    "get_entity_graph": Declared(GetEntityGraph, READS),
    "report_extraction_error": Declared(ReportExtractionError, ("destructive",)),
    "capture_knowledge": Declared(CaptureKnowledge),
    "store_memory": Declared(StoreMemory),
    "recall_memory": Declared(RecallMemory, READS),
    "update_memory": Declared(UpdateMemory),
    "forget_memory": Declared(ForgetMemory, ("destructive",)),
    "get_memory_capabilities": Declared(GetMemoryCapabilities, READS),
}
