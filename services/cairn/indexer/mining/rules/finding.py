"""What the rules find in one text."""

from typing import NamedTuple

EXCERPT_CHARS = 1200


class Finding(NamedTuple):
    """Excerpts of the text's own words. A side that it does not tell of is empty."""

    problem: str = ""  # with the error message, if the text shows one
    cause: str = ""  # for a decision, its reasons
    solution: str = ""  # with the command or code that goes with it
    rejected: tuple[str, ...] = ()  # a decision's other options
