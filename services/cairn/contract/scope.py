"""Which project and session a request speaks for. Its own fields win over its context."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.names import ALL_PROJECTS


def project_of(request: Mapping[str, Any]) -> str | None:
    project: str | None = request.get("project") or request.get("context", {}).get("project")
    return None if project == ALL_PROJECTS else project


def session_of(request: Mapping[str, Any]) -> str | None:
    session: str | None = request.get("session") or request.get("context", {}).get("session")
    return session


def with_context(request: Mapping[str, Any], context: Mapping[str, Any]) -> dict[str, Any]:
    """The request with a client's context under its own. A malformed one is left for the server to refuse."""
    own = request.get("context")
    if not context or not isinstance(own, dict | None):
        return dict(request)
    given = {name: value for name, value in (own or {}).items() if value is not None}
    return {**request, "context": {**context, **given}}
