"""What is known of each citation, for one answer."""

from collections.abc import Iterable
from typing import cast

from cairn.contract.checking import Citation
from cairn.contract.envelope import Verdict
from cairn.contract.evidence import Evidence
from cairn.contract.stored import Reason
from cairn.memory.evidence.tables import recorded
from cairn.memory.paging import Moment
from cairn.store.database import Database


class Verdicts:
    """The reader's own win over recorded ones."""

    def __init__(self, db: Database, moment: Moment, given: Iterable[Verdict]) -> None:
        self._db, self._moment = db, moment
        self._known = {(verdict["factId"], verdict["index"]): verdict for verdict in given}

    def cite(self, name: str, project: str | None, basis: int, evidence: list[Evidence]) -> list[Citation]:
        """`basis` is the position of the event that gave the evidence."""
        citations: list[Citation] = []
        for index, cited in enumerate(evidence):
            origin = cited.get("captured", {}).get("project", project)
            citations.append(cast(Citation, {**cited, "factId": name, "index": index, "project": origin}))
            if kept := recorded(self._db, name, basis, index, *self._moment):
                self._known.setdefault((name, index), kept)
                if kept["status"] != "holds":
                    citations[-1]["recorded"] = True
        return citations

    def of(self, citations: list[Citation]) -> list[Verdict]:
        return [verdict for each in citations if (verdict := self._known.get((each["factId"], each["index"])))]

    def failed(self, citations: list[Citation]) -> list[Reason]:
        reasons: list[Reason] = []
        for citation in citations:
            for verdict in self.of([citation]):
                if verdict["status"] != "holds":
                    missing = verdict["status"] == "missing"
                    message = f"The cited text in {citation['path']} {'is missing' if missing else 'has changed'}."
                    said = verdict.get("message", "")
                    message = said if citation["path"] in said else f"{message} {said}".rstrip()
                    reasons.append({"kind": "evidence-missing" if missing else "evidence-changed", "message": message})
        return reasons
