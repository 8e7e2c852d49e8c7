"""PLACEHOLDER"""

from cairn.contract.surveys.lineage import Lineage, Traced
from cairn.store.database import Database


def lineage(db: Database, request: Lineage, now: int) -> Traced:
    return {"kind": "traced"}
