"""Find what was chosen, why, and over what."""

import re

from cairn.indexer.mining.finding import Finding

_CHOICE = re.compile(r"\b[Ww]e chose (.{1,200}?) over (.{1,200}?) because ([^.\n]{1,400})")


def decisions_in(title: str, text: str, is_record: bool) -> list[Finding]:
    return [Finding(title, said[3], said[1], (said[2],)) for said in _CHOICE.finditer(text)][:10]
