"""What `lessons` answers with."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.facts import Freshness

LessonType = Literal["fix", "decision", "rule"]
Method = Literal["note", "notes", "commit", "pull-request", "ci", "conversation", "review"]


class LessonText(TypedDict):
    """What a miner found."""

    type: LessonType
    method: Method
    title: str | None
    problem: str
    cause: str | None
    solution: str
    rejected: list[str]


class Cited(TypedDict):
    id: str
    source: str | None
    title: str | None


class Lesson(LessonText):
    id: str
    source: str
    sources: list[Cited]
    at: str
    project: str | None
    freshness: Freshness
    outsider: bool
    status: NotRequired[str]
    match: NotRequired[Literal["signature", "search"]]


class LessonList(TypedDict):
    kind: Literal["lessons"]
    lessons: list[Lesson]
    notices: list[str]
    nextCursor: NotRequired[str]
