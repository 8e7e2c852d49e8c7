"""PLACEHOLDER"""

from cairn.contract.surveys.sessions import SessionList, Sessions
from cairn.store.database import Database


def sessions(db: Database, request: Sessions, now: int) -> SessionList:
    return {"kind": "sessions"}
