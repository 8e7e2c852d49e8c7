"""A typed method for each survey: the reads behind the desk and the canvas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast

from cairn.client.requests import Requests, When

if TYPE_CHECKING:
    from cairn.contract.surveys.beliefs import BeliefFilter, BeliefList, BeliefSort
    from cairn.contract.surveys.inbox import InboxList, InboxType
    from cairn.contract.surveys.lineage import Traced
    from cairn.contract.surveys.overview import OverviewReport
    from cairn.contract.surveys.pods import PodList
    from cairn.contract.surveys.projects import ProjectList
    from cairn.contract.surveys.sessions import SessionList


class Paging(TypedDict, total=False):
    valid_at: When | None
    known_at: When | None
    limit: int | None
    cursor: str | None


def _spelt(paging: Paging) -> dict[str, Any]:
    return {name.replace("_at", "At"): value for name, value in paging.items()}


class SurveyRequests(Requests):
    def projects(self) -> ProjectList:
        return cast("ProjectList", self._ask("projects"))

    def list_beliefs(
        self,
        *,
        filter: BeliefFilter | None = None,
        sort: BeliefSort | None = None,
        descending: bool | None = None,
        offset: int | None = None,
        counts: bool | None = None,
        **paging: Unpack[Paging],
    ) -> BeliefList:
        fields = {"filter": filter, "sort": sort, "descending": descending, "offset": offset, "counts": counts}
        return cast("BeliefList", self._ask("beliefs", **fields, **_spelt(paging)))

    def lineage(self, fact_id: str, **paging: Unpack[Paging]) -> Traced:
        return cast("Traced", self._ask("lineage", id=fact_id, **_spelt(paging)))

    def inbox(
        self, type: InboxType | None = None, *, ids: Sequence[str] | None = None, **paging: Unpack[Paging]
    ) -> InboxList:
        return cast("InboxList", self._ask("inbox", type=type, ids=ids, **_spelt(paging)))

    def sessions(
        self, session: str | None = None, *, agent: str | None = None, **paging: Unpack[Paging]
    ) -> SessionList:
        return cast("SessionList", self._ask("sessions", id=session, agent=agent, **_spelt(paging)))

    def overview(
        self, *, days: int | None = None, valid_at: When | None = None, known_at: When | None = None
    ) -> OverviewReport:
        return cast("OverviewReport", self._ask("overview", days=days, validAt=valid_at, knownAt=known_at))

    def pods(self, contributor: str | None = None, **paging: Unpack[Paging]) -> PodList:
        return cast("PodList", self._ask("pods", contributor=contributor, **_spelt(paging)))
