"""What a client does when a server of another version refuses a request."""

import re
from collections.abc import Mapping
from typing import Any

from cairn.version import VERSION

_UNKNOWN = ("is not a known field", "is not known here")


def release_of(version: str | None) -> list[int]:
    """A server that names no version is from before the header."""
    return [int(part) for part in re.findall(r"\d{1,9}", version or "")[:3]]


def older(server: str | None) -> str | None:
    """Which of the two to upgrade, if they differ."""
    theirs, ours = release_of(server), release_of(VERSION)
    return None if theirs == ours else "server" if theirs < ours else "client"


def _is_unknown(response: Mapping[str, Any]) -> bool:
    error = response["error"]
    return error["code"] == "invalid-request" and any(words in error["message"] for words in _UNKNOWN)


def simplified(request: Mapping[str, Any], rejection: Mapping[str, Any], server: str | None) -> dict[str, Any] | None:
    """Without the part of its context that the server does not know, if that is why it was refused."""
    if not older(server) or not _is_unknown(rejection):
        return None
    named = re.match(r"context\.(\w+)", str(rejection["error"]["remedy"].get("field")))
    context = request.get("context")
    if not named or not isinstance(context, dict) or named[1] not in context:
        return None
    return {**request, "context": {name: value for name, value in context.items() if name != named[1]}}


def advised(rejection: dict[str, Any], server: str | None) -> dict[str, Any]:
    """Saying which to upgrade, if the difference may be the cause."""
    if (behind := older(server)) and _is_unknown(rejection):
        theirs = f"Cairn {server}" if server else "an older Cairn"
        advice = f"The server is {theirs} and this client is {VERSION}: if the request is right, upgrade the {behind}."
        error = rejection["error"]
        error["message"] = f"{error['message'].rstrip('.')}. {advice}"
        error["remedy"]["upgrade"] = behind
    return rejection
