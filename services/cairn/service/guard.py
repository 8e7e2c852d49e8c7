"""Refuse requests that a foreign web page could have made, and say who the caller is."""

import re
from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from cairn.contract.caller import DOOR_HEADER, Answer, Caller
from cairn.contract.errors import Rejected
from cairn.contract.secrets import safe_to_quote
from cairn.service.dispatch import Dispatcher
from cairn.service.replies import reply
from cairn.service.settings import Settings

_LOOPBACK = {"localhost", "127.0.0.1", "[::1]"}
_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(:\d+)?")
_DOOR = DOOR_HEADER.lower().encode()
_CALLER = "cairn.caller"
_PERSON = Caller()
_AGENT = _PERSON.as_agent()


def caller_of(scope: Scope) -> Caller:
    caller: Caller = scope[_CALLER]
    return caller


def _is_same_server(origin: str, host: re.Match[str]) -> bool:
    scheme, _, authority = origin.partition("://")
    page = _AUTHORITY.fullmatch(authority)
    if scheme not in ("http", "https") or not page or page[2] != host[2]:
        return False
    return page[1] == host[1] or {page[1], host[1]} <= _LOOPBACK


class Guard:
    """The Host check stops DNS rebinding; the Origin check stops other sites, and other ports of this machine."""

    def __init__(self, app: ASGIApp, settings: Settings, dispatcher: Dispatcher) -> None:
        self._app = app
        self._hosts = _LOOPBACK | set(settings.allowed_hosts)
        self._origins = {origin.rstrip("/") for origin in settings.allowed_origins}
        self._objection = lru_cache(maxsize=64)(self._check)

    def _check(self, raw_host: bytes, raw_origin: bytes | None) -> str | None:
        name = raw_host.decode("latin-1").lower()
        host = _AUTHORITY.fullmatch(name)
        if not host or not {host[0], host[1]} & self._hosts:
            return f"Host: {safe_to_quote(name)} is not a name of this server. CAIRN_ALLOWED_HOSTS adds names."
        origin = None if raw_origin is None else raw_origin.decode("latin-1").lower()
        if origin is None or origin in self._origins or _is_same_server(origin, host):
            return None
        return f"Origin: {safe_to_quote(origin)} is another site. CAIRN_ALLOWED_ORIGINS adds sites."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            if objection := self._objection(headers.get(b"host", b""), headers.get(b"origin")):
                app = reply(Answer.refusing(Rejected("forbidden", objection)))
            scope[_CALLER] = _AGENT if headers.get(_DOOR) == b"mcp" else _PERSON
        await app(scope, receive, send)
