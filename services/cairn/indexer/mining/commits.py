"""Find the defect that a commit, or a pull request, says it repairs."""

import re

from cairn.indexer.mining.finding import EXCERPT_CHARS, Finding

_FIX = re.compile(r"fix(?:e[sd])?(?:\([^)]*\))?:? +(\S+ .+)", re.IGNORECASE)


def fix_in(message: str) -> Finding | None:
    subject, _, body = message.strip().partition("\n")
    said = _FIX.match(subject[:EXCERPT_CHARS])
    return Finding(said[1], "", (body.strip() or subject)[:EXCERPT_CHARS]) if said else None
