"""The marks around text that Cairn itself puts in front of an agent, so that it is never learnt again."""

import re

FENCE = "cairn-memory"
BLOCK_BEGIN, BLOCK_END = "<!-- BEGIN cairn -->", "<!-- END cairn -->"

# A fence that a client cut short runs to the end. A mark inside a sentence is only talk about it.
_INJECTED = re.compile(
    rf"""<{FENCE}(?:\ [^<>\n]{{0,500}})?> (?: [^\S\n]*\n .*? (?:</{FENCE}>|\Z) | [^\n`]{{0,4000}}?</{FENCE}> )
    | ^{re.escape(BLOCK_BEGIN)}[^\S\n]*\n .*? (?:^{re.escape(BLOCK_END)}|\Z)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def without_injected(text: str) -> str:
    return _INJECTED.sub("", text) if FENCE in text or BLOCK_BEGIN in text else text
