"""PLACEHOLDER"""

from cairn.contract.surveys.overview import Overview, OverviewReport
from cairn.store.database import Database


def overview(db: Database, request: Overview, now: int) -> OverviewReport:
    return {"kind": "overview"}
