"""What a page needs to show text: why a hit ranked, and a note's Markdown as a tree."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

PartName = Literal[
    "keywords",
    "meaning",
    "thread",
    "neighbours",
    "date",
    "author",
    "identifier",
    "project",
    "tier",
    "markedWrong",
    "standing",
    "graph",
    "rerank",
]
MarkupKind = Literal[
    "heading",
    "paragraph",
    "list",
    "item",
    "quote",
    "codeBlock",
    "rule",
    "table",
    "row",
    "headCell",
    "cell",
    "emphasis",
    "strong",
    "struck",
    "code",
    "link",
    "image",
    "break",
]


class ScorePart(TypedDict):
    """What one thing added to a score, or took from it."""

    name: PartName
    points: float
    factor: NotRequired[float]  # if it multiplied the parts before it


class MatchedSpans(TypedDict):
    """Where the query's terms are in each field of a hit: `[start, stop]`, half-open, in Unicode code points."""

    title: list[list[int]]
    heading: list[list[int]]
    text: list[list[int]]


class HitExplanation(TypedDict):
    """The parts add up to the hit's score, but for rounding."""

    parts: list[ScorePart]
    spans: MatchedSpans


class Markup(TypedDict):
    """One element of a note. A string among its children is text, whatever it looks like."""

    kind: MarkupKind
    children: list["Markup | str"]
    level: NotRequired[int]  # of a heading
    start: NotRequired[int]  # of a numbered list
    checked: NotRequired[bool]  # of an item that is a task
    align: NotRequired[str]  # of a cell
    href: NotRequired[str]  # of a link or an image: only ever http, https or mailto
