"""What the API client gives and raises. It stands apart so that loading a source does not load the HTTP library."""

from hashlib import sha256
from typing import Any, NamedTuple

from cairn.ingest.source import Problem, SourceError


class ApiError(SourceError):
    """One request failed, and others may work. Any other SourceError ends the run."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.is_gone = status in (404, 410)

    def problem(self, name: str) -> Problem:
        # 410 is how GitHub says that a feature is switched off.
        return Problem(name, str(self), is_failure=self.status != 410)


class Page(NamedTuple):
    records: list[Any]
    next: str | None
    etag: str  # empty if it has none
    digest: str
    total: int | None = None


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


class Trail:
    """The pages of one listing, so that links in a circle come to an end."""

    def __init__(self) -> None:
        self._visited: set[str] = set()

    def visit(self, place: str) -> str:
        if place in self._visited:
            raise ApiError("GitHub's pages link to each other in a circle.")
        self._visited.add(place)
        return place
