"""What a fact or a note cites in a repository."""

from typing import Annotated, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.fields import Count, Name, Position, RelativePath, Text


def _line_range(lines: list[int]) -> list[int]:
    if len(lines) != 2 or lines[0] > lines[1]:
        raise ValueError("must be [first, last], with first no greater than last")
    return lines


Lines = Annotated[list[Count], AfterValidator(_line_range)]
Digits = Annotated[str, Field(pattern=r"^[0-9a-f]*$", max_length=64)]


class Capture(TypedDict, total=False):
    """What a client saw in its checkout when the evidence was given."""

    # Set by the server, from `context.checkout`.
    project: Name
    commit: Name
    branch: Name
    # The text was not yet in that commit.
    isUncommitted: bool
    lines: Lines
    # Redacted, and cut if it is long. Cited lines are then known by the `digest` and `size` of their squeezed text.
    text: Text
    digest: Digits
    size: Count
    # A checksum of the whole file, and a sample of its lines by which to know it under another name.
    file: Digits
    sketch: Digits
    # Four digits for each neighbouring line, one bit for each that had no twin, and what touched the text's two ends.
    before: Digits
    after: Digits
    rare: Position
    edges: Digits
    isComment: bool
    # More code followed on its last line.
    isPartial: bool
    # How often the text stood elsewhere in the file, and how well the neighbours fitted the best of those places.
    twins: Count
    rival: Position


class Evidence(TypedDict):
    path: RelativePath
    quote: NotRequired[Text]
    lines: NotRequired[Lines]
    # The path itself is what matters, so that it fails when the file is renamed.
    byName: NotRequired[bool]
    captured: NotRequired[Capture]


EvidenceList = Annotated[list[Evidence], Field(max_length=limits.EVIDENCE_MAX)]
