"""The projects that a store knows."""

from cairn.contract.surveys.projects import ProjectList, Projects
from cairn.store.database import Database, column

# One seek a project, where DISTINCT would walk the whole index.
_DISTINCT = """WITH RECURSIVE found(name) AS (
    SELECT '' UNION ALL SELECT (SELECT min(project) FROM {} WHERE project > name) FROM found WHERE name IS NOT NULL)
    SELECT name FROM found WHERE name != '' """


def projects(db: Database, request: Projects, now: int) -> ProjectList:
    names = {name for table in ("slots", "versions") for name in column(db, _DISTINCT.format(table))}
    return {"kind": "projects", "projects": sorted(names)}
