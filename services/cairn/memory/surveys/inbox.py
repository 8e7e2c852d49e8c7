"""PLACEHOLDER"""

from cairn.contract.surveys.inbox import Inbox, InboxList
from cairn.store.database import Database


def inbox(db: Database, request: Inbox, now: int) -> InboxList:
    return {"kind": "inbox"}
