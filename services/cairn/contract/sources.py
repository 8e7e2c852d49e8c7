"""The parts of `ingest`, and the answers about sources."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.fields import Name, NoteText, Text
from cairn.contract.notes import Described


class Feed(TypedDict):
    """With a project, this names what keeps cursors of its own."""

    source: Name
    place: Text


class SourcedNote(Described):
    source: Name
    text: NoteText


class IngestedNote(TypedDict):
    note: SourcedNote
    movedFrom: NotRequired[Name]
    project: NotRequired[Name]


class Outcome(TypedDict):
    """How a run ended."""

    ok: bool
    message: NotRequired[Text]


class Ingested(TypedDict):
    kind: Literal["ingested"]
    added: int
    revised: int
    moved: int
    unchanged: int
    ended: int
    heldBack: NotRequired[int]  # notes that were purged, if there are any


class KnownSource(TypedDict):
    source: str
    place: str
    project: str | None
    options: dict[str, str]
    lastSuccess: str | None
    lastRun: str | None
    problem: str | None


class SourceList(TypedDict):
    kind: Literal["sources"]
    sources: list[KnownSource]
    nextCursor: NotRequired[str]


class CursorList(TypedDict):
    kind: Literal["cursors"]
    cursors: dict[str, str]
    nextCursor: NotRequired[str]
