"""PLACEHOLDER"""

from cairn.contract.surveys.beliefs import BeliefList, Beliefs
from cairn.store.database import Database


def beliefs(db: Database, request: Beliefs, now: int) -> BeliefList:
    return {"kind": "beliefs"}
