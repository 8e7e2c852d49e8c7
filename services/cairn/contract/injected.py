"""The marks around text that Cairn itself puts in front of an agent, so that it is never learnt again."""

import re

FENCE = "cairn-memory"
BLOCK_BEGIN, BLOCK_END = "<!-- BEGIN cairn -->", "<!-- END cairn -->"
BRIEF_BEGIN, BRIEF_END = "<!-- BEGIN cairn brief -->", "<!-- END cairn brief -->"
# The mark that ends each kind of block in a rules file, by the one that begins it.
BLOCKS = {BLOCK_BEGIN: BLOCK_END, BRIEF_BEGIN: BRIEF_END}

# A fence that a client cut short runs to the end. A mark inside a sentence is only talk about it.
_INJECTED = re.compile(
    rf"""<{FENCE}(?:\ [^<>\n]{{0,500}})?> (?: [^\S\n]*\n .*? (?:</{FENCE}>|\Z) | [^\n`]{{0,4000}}?</{FENCE}> )
    | <{FENCE}>\\n [^\n<]* (?:<(?!/?{FENCE}) [^\n<]*)* </{FENCE}>  # inside a JSON string
    | ^<!--\ BEGIN\ (?P<block>cairn(?:\ brief)?)\ -->[^\S\n]*\n .*? (?:^<!--\ END\ (?P=block)\ -->|\Z)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def without_injected(text: str) -> str:
    return _INJECTED.sub("", text) if FENCE in text or any(mark in text for mark in BLOCKS) else text
