"""What a client with a checkout adds to `why`."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract.fields import Count, Name, RelativePath, Text, Time

_LISTED_MAX = 100

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}(?:[0-9a-f]{24})?$")]


class MergeCommit(TypedDict):
    sha: Sha
    subject: Text


class Blamed(TypedDict):
    """A commit as git tells of it. `path` and `line` are as they were in it."""

    sha: Sha
    message: Text
    author: Name
    at: Time
    path: RelativePath
    line: NotRequired[Count]
    committedAt: NotRequired[Time]
    # When the file was changed before. An earlier edit went into that commit.
    previousAt: NotRequired[Time]
    # Those that brought it in, the innermost first.
    merges: NotRequired[Annotated[list[MergeCommit], Field(max_length=_LISTED_MAX)]]
    # The commits after it that were made in the same moment, as a rebase makes them.
    rebasedWith: NotRequired[Annotated[list[Sha], Field(max_length=_LISTED_MAX)]]


class Blame(TypedDict):
    commits: Annotated[list[Blamed], Field(max_length=10)]
    # Where a link leads.
    path: NotRequired[RelativePath]
    text: NotRequired[Text]
    uncommitted: NotRequired[bool]
    # For what is uncommitted: when the file was last committed.
    previousAt: NotRequired[Time]
    notices: NotRequired[Annotated[list[Text], Field(max_length=10)]]
