"""When two hits say the same."""

import re
import unicodedata

# Only these may differ. Any other word may be what turns a statement round, in some language: not, never, disable.
_FILLERS = frozenset(
    """a an the please just really also again actually basically simply note reminder remember fyi btw that
    is are be currently now here our we you always""".split()  # noqa: SIM905
)
# Operators and signs are words here: `x != y` is not `x == y`, and `-d` is not `-D`.
_WORD = re.compile(
    r"""(?<![\w-])-+\w+            # a flag or a negative number
      | (?:(?<![\w.])\.)?\w+(?:[.,']\w+)*
      | (?<![\w!])! | !(?=[\w=])
      | (?<=\s)[*-]+(?=\s) | (?<=\w)\*+(?=\w)
      | [^\w\s.,;:!'"`*()\[\]“”‘—–。、-]""",
    re.VERBOSE,
)


def gist(text: str) -> tuple[str, ...]:
    """Equal for texts that differ only in case, spacing, punctuation and filler words."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).replace("’", "'"))
    # A lone capital or a last word is no filler: plan A, option a.
    kept = [
        word
        for index, word in enumerate(words)
        if word.casefold() not in _FILLERS or (word in "aA" and index and (word == "A" or index == len(words) - 1))
    ]
    return tuple(word if word[0] == "-" else word.casefold() for word in kept or words) or (text,)
