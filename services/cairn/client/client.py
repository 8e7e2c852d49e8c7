"""The typed Python client."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from datetime import date
from typing import Any, Self

from cairn.client import versions
from cairn.client.survey_requests import SurveyRequests
from cairn.client.target import Remote, Target, find_target, remote, variable
from cairn.client.team_requests import TeamRequests
from cairn.client.transport import Dropped, Transport
from cairn.contract.errors import PASSING, Rejected, accepted, invalid
from cairn.contract.scope import with_context
from cairn.store.paths import StorePaths

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0


def random_name(prefix: str, size: int = 12) -> str:
    return f"{prefix}-{os.urandom(size).hex()}"


def _plain(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def _encode(request: Mapping[str, Any]) -> bytes:
    try:
        text = json.dumps(request, ensure_ascii=False, separators=(",", ":"), default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise invalid("body", str(error)) from None
    # A lone surrogate travels as its JSON escape, and the server names the field that holds it.
    return text.encode(errors="backslashreplace")


class Client(SurveyRequests, TeamRequests):
    """Talks to one Cairn server. Safe to share between threads.

    `target` is a server's URL or a store's folder; by default it is found as the command line finds it.
    A dropped connection, `unavailable` or `rate-limited` is retried with the same key for up to `retry_seconds`.
    Every method but `request` raises `Rejected` for a rejection.
    """

    def __init__(
        self,
        target: str | os.PathLike[str] | Target | None = None,
        *,
        token: str | None = None,
        project: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        timeout: float = 60,
        retry_seconds: float = 5,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        if target is None:
            target = find_target()
        elif isinstance(target, str) and "://" in target:
            target = remote(target)
        elif not isinstance(target, Remote | StorePaths):
            target = StorePaths.in_home(os.fspath(target))
        if token and isinstance(target, Remote):
            target = target._replace(token=token, actor=None)
        self.target: Target = target
        self.project = project
        self._named_session = session or variable("CAIRN_SESSION")
        self.session = self._named_session or random_name(agent or "python", 4)
        self.agent = agent
        self._retry_seconds = retry_seconds
        self._transport = Transport(self.target, timeout, headers or {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def request(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Send any request of the contract and return its response, a rejection included."""
        # Reads are recorded by session, which tells nobody anything when its name was made up here.
        session = self.session if "idempotencyKey" in request else self._named_session
        context = {"project": self.project, "session": session, "agent": self.agent}
        sent = with_context(request, {name: value for name, value in context.items() if value})
        while True:
            try:
                body = _encode(sent)
            except Rejected as rejection:
                return rejection.response()
            if (response := self._insist(body))["kind"] != "rejected":
                return response
            server = self._transport.server_version
            if (simpler := versions.simplified(sent, response, server)) is None:
                return versions.advised(response, server)
            sent = simpler

    def _insist(self, body: bytes) -> dict[str, Any]:
        deadline, pause = time.monotonic() + self._retry_seconds, _FIRST_PAUSE_SECONDS
        while True:
            try:
                response = self._transport.exchange("POST", "/api/cairn", body)
                code = response["error"]["code"] if response["kind"] == "rejected" else None
                if code == "rate-limited":
                    pause = max(pause, response["error"]["remedy"].get("retryAfterSeconds", 0))
                if code not in PASSING or time.monotonic() + pause > deadline:
                    return response
            except Dropped:
                if time.monotonic() + pause > deadline:
                    raise
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _ask(self, kind: str, /, **fields: Any) -> Any:
        given = {name: value for name, value in fields.items() if value is not None}
        return accepted(self.request({"kind": kind, **given}))

    def _write(self, kind: str, key: str | None, /, **fields: Any) -> Any:
        key = random_name("key") if key is None else key
        try:
            return self._ask(kind, idempotencyKey=key, **fields)
        except Rejected as rejection:
            if rejection.code in PASSING:
                rejection.remedy["idempotencyKey"] = key
            raise
        except Dropped as error:
            raise Dropped(f"{error} If the write arrived, sending it again with key {key} is harmless.") from None
