"""The texts that stand for a passage when it is embedded."""

import re

# A memo often has several topics, and one vector for all of it is near none. A long passage is left whole,
# because embedding its sentences too would more than double the cost.
_MEMO_BYTES = 700
_SENTENCES_MAX = 8
_SENTENCE_BYTES_MIN = 25
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def views(passage: str) -> list[str]:
    """The passage, then each sentence of a short one."""
    if len(passage.encode()) > _MEMO_BYTES:
        return [passage]
    sentences = [part for part in _BREAK.split(passage) if len(part.encode()) >= _SENTENCE_BYTES_MIN]
    return [passage, *sentences] if 2 <= len(sentences) <= _SENTENCES_MAX else [passage]
