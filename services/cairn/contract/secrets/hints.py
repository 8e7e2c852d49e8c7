"""Which rules a text can meet at all. Every request is scanned, and looking for their hints is most of that work."""

import re
from collections import defaultdict
from collections.abc import Iterable

from cairn.contract.secrets.extents import compiled

# One pass that stops at each occurrence of these is quicker than a search for each hint that has one.
_WORTH_A_PASS = "_x-kzy."
# These, when absent, only rule their hints out.
_SELDOM = "=:wbfgu"
_SHORT_CHARS = 256


def _around(character: str, hints: list[str]) -> str:
    """Nothing but the character is consumed, so that hints may overlap."""
    parts = [hint.partition(character) for hint in hints]
    before = [head[-1:] for head, _, _ in parts]
    # Turns most occurrences away at once.
    neighbour = f"(?<=[{re.escape(''.join(before))}].)" if all(before) else ""
    each = (f"{re.escape(tail)}(?<={re.escape(head + character + tail)})" for head, _, tail in parts)
    return f"{re.escape(character)}{neighbour}(?={'|'.join(each)})"


class Finder:
    def __init__(self, hints: Iterable[str]) -> None:
        groups: dict[str, list[str]] = defaultdict(list)
        for hint in dict.fromkeys(hints):
            groups[next((rare for rare in _WORTH_A_PASS + _SELDOM if rare in hint), "")].append(hint)
        self._groups = [
            (rare, group, _around(rare, group) if rare and rare in _WORTH_A_PASS else "")
            for rare, group in groups.items()
        ]
        self._reach = max(len(hint) for group in groups.values() for hint in group)

    def _near(self, pattern: str, lowered: str) -> str:
        starts = (match.start() for match in compiled(pattern).finditer(lowered))
        return "\n".join([lowered[max(0, start - self._reach) : start + self._reach] for start in starts])

    def hints_in(self, lowered: str) -> set[str]:
        found, is_long = set(), len(lowered) > _SHORT_CHARS
        for rare, group, pattern in self._groups:
            if rare in lowered:
                places = self._near(pattern, lowered) if is_long and pattern else lowered
                for hint in group:
                    if hint in places:
                        found.add(hint)
        return found
