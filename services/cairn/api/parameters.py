"""Query parameters as the fields of a request."""

import re
from typing import Any

from fastapi import Request

from cairn.contract.errors import invalid
from cairn.contract.explain import choices
from cairn.contract.secrets import safe_to_quote

RECALL_PARAMETERS = ("project", "validAt", "knownAt", "limit", "cursor")
EVENT_PARAMETERS = ("project", "since")
EXPORT_PARAMETERS = ("workspace",)
_NUMBERS = ("limit", "since")


def as_number(text: str) -> int | str:
    """Text that is no number is passed on, for the contract to refuse."""
    return int(text) if re.fullmatch(r"-?[0-9]{1,30}", text) else text


def from_query(request: Request, known: tuple[str, ...]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, text in request.query_params.multi_items():
        if name not in known:
            raise invalid("query string", f"{safe_to_quote(name)} is not a known parameter; {choices(name, known)}")
        if name in fields:
            raise invalid(name, "is given twice")
        fields[name] = as_number(text) if name in _NUMBERS else text
    return fields
