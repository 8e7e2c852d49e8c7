"""PLACEHOLDER"""

from cairn.contract.team.audit import Accesses, AccessList
from cairn.store.database import Database


def accesses(db: Database, request: Accesses, now: int) -> AccessList:
    return {"kind": "accesses"}
