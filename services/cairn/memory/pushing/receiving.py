"""PLACEHOLDER"""

from cairn.contract.team.pushing import Push, Pushed
from cairn.memory.writing import Writing


def push(writing: Writing, request: Push) -> Pushed:
    return {"kind": "pushed"}
