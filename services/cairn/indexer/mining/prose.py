"""Find problems and their fixes in a note."""

import re

from cairn.indexer.mining.finding import EXCERPT_CHARS, Finding

_FIX = re.compile(r"\b(?:fixed|solved|solution|workaround|fix:|lösung)|解決|해결|解决", re.IGNORECASE)
_TROUBLE = re.compile(r"error|\bfail|\bcrash|problem|fehler|エラー|에러|오류|报错", re.IGNORECASE)


def fixes_in(title: str, text: str) -> list[Finding]:
    """The lessons of a note, or else one finding with the only side that it tells of."""
    parts = re.split(r"(?<=[.。])\s+|\n\n", text[:100_000])
    at = next((index for index, part in enumerate(parts) if _FIX.search(part)), len(parts))
    problem = " ".join(part for part in parts[:at] if _TROUBLE.search(part))[:EXCERPT_CHARS]
    solution = " ".join(parts[at : at + 3])[:EXCERPT_CHARS]
    return [Finding(problem, "", solution)] if problem or solution else []
