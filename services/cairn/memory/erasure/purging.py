"""PLACEHOLDER"""

from cairn.contract.team.erasure import Purge, Purged
from cairn.memory.writing import Writing


def purge(writing: Writing, request: Purge) -> Purged:
    return {"kind": "purged"}
