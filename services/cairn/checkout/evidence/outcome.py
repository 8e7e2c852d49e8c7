"""What became of one piece of evidence."""

from typing import Literal, NamedTuple


class Outcome(NamedTuple):
    # `unknown`: it could not be checked, and `message` says why.
    status: Literal["holds", "changed", "missing", "unknown"]
    # Where it is now, or would be.
    path: str
    lines: tuple[int, int] | None = None
    # What stands in its place, if it has changed.
    now: str | None = None
    # Whole sentences, with what the code says now. Never a credential.
    message: str = ""
    # It fails only because it was cited in work that this checkout does not have, such as another branch.
    is_elsewhere: bool = False
