"""The parts of the graph's requests, and their responses."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.facts import Freshness
from cairn.contract.fields import Name, Share, Text

Names = Annotated[list[Name], Field(min_length=1, max_length=limits.SCHEMA_PARTS_MAX)]
Aliases = Annotated[list[Name], Field(max_length=limits.ALIASES_MAX)]
Direction = Literal["out", "in", "both"]

Classed = TypedDict("Classed", {"class": Name})
Ends = TypedDict("Ends", {"from": Name, "type": Name, "to": Name})
Pair = TypedDict("Pair", {"from": Name, "into": Name})


class EntityClass(TypedDict):
    name: Name
    parent: NotRequired[Name]


class RelationType(TypedDict):
    name: Name
    domain: Names
    range: Names
    inverse: Name  # its own name, if it is symmetric
    cardinality: NotRequired[Literal["one", "many"]]


class Rule(TypedDict):
    """A to B by `first`, and B to C by `second`, imply A to C by `name`."""

    name: Name
    first: Name
    second: Name


class Extension(TypedDict, total=False):
    classes: Annotated[list[EntityClass], Field(max_length=limits.SCHEMA_PARTS_MAX)]
    types: Annotated[list[RelationType], Field(max_length=limits.SCHEMA_PARTS_MAX)]
    rules: Annotated[list[Rule], Field(max_length=limits.SCHEMA_PARTS_MAX)]


class Description(Classed):
    name: Name
    aliases: NotRequired[Aliases]
    dropAliases: NotRequired[Aliases]
    description: NotRequired[Text]


NoteRelation = TypedDict(
    "NoteRelation",
    {
        "type": Name,
        "to": Name,
        # For an entity that is not there yet.
        "class": NotRequired[Name],
        "description": NotRequired[Text],
        "confidence": NotRequired[Share],
    },
)


class SchemaReport(TypedDict):
    kind: Literal["schema"]
    classes: list[EntityClass]
    types: list[RelationType]
    rules: list[Rule]


class Extended(TypedDict):
    kind: Literal["extended"]
    unchanged: bool
    derived: int
    notices: list[str]


Node = TypedDict("Node", {"id": str, "name": str, "class": str})


class Entity(Node):
    aliases: list[str]
    description: str | None
    definedAt: str
    extracted: bool


class Defined(TypedDict):
    kind: Literal["defined"]
    entity: Entity
    created: bool


class EntityList(TypedDict):
    kind: Literal["entities"]
    entities: list[Entity]
    nextCursor: NotRequired[str]


Relation = TypedDict(
    "Relation",
    {
        "id": str,
        "from": str,
        "type": str,
        "to": str,
        "inverse": str | None,
        "derived": bool,
        "confidence": float | None,
        "freshness": Freshness,
        "disputedBy": list[str],
    },
)


class Linked(TypedDict):
    kind: Literal["linked"]
    relation: Relation
    confirmed: bool
    displaced: list[str]
    derived: int
    notices: list[str]


class Unlinked(TypedDict):
    kind: Literal["unlinked"]
    ended: list[str]
    derived: int
    notices: list[str]


class Merged(Pair):
    kind: Literal["merged"]
    moved: int
    disputes: list[str]
    session: str
    notices: list[str]


class Neighbour(Node):
    hops: int
    path: list[Relation]


class Tie(TypedDict):
    kind: Literal["mention", "entity", "link", "lesson"]
    message: str
    id: NotRequired[str]  # of the entity or the lesson


class RelatedNote(TypedDict):
    id: str
    title: str | None
    source: str | None
    score: float
    reasons: list[Tie]


class Neighbourhood(TypedDict):
    kind: Literal["related"]
    start: Node
    neighbours: list[Neighbour]
    notes: list[RelatedNote]
    mentions: list[Node]
    notices: list[str]
    validAt: str
    knownAt: str
    nextCursor: NotRequired[str]
