"""PLACEHOLDER"""

from cairn.contract.surveys.pods import PodList, Pods
from cairn.store.database import Database


def pods(db: Database, request: Pods, now: int) -> PodList:
    return {"kind": "pods"}
