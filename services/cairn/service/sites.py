"""Refuse requests that a foreign web page could have made, or that a gateway lets in by mistake."""

import re
from functools import lru_cache

from cairn.client.target import is_loopback
from cairn.contract.caller import GATEWAY_HEADER
from cairn.contract.errors import Rejected
from cairn.contract.secrets import safe_to_quote
from cairn.service.settings import Settings

Headers = dict[bytes, bytes]

_LOOPBACK = {"localhost", "127.0.0.1", "[::1]"}
_GATEWAY = GATEWAY_HEADER.lower().encode()
_EXPOSED = (
    "The gateway is published beyond loopback, but this service was started before that, and needs no token. "
    "Start every service with the same CAIRN_BIND: docker compose up -d"
)
_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(:\d+)?")


@lru_cache(maxsize=4)
def _is_loopback(address: bytes) -> bool:
    return is_loopback(address.decode("latin-1"))


def _is_same_server(origin: str, host: re.Match[str]) -> bool:
    scheme, _, authority = origin.partition("://")
    page = _AUTHORITY.fullmatch(authority)
    if scheme not in ("http", "https") or not page or page[2] != host[2]:
        return False
    return page[1] == host[1] or {page[1], host[1]} <= _LOOPBACK


class Sites:
    """The Host check stops DNS rebinding; the Origin check stops other sites, and other ports of this machine."""

    def __init__(self, settings: Settings) -> None:
        self._hosts = _LOOPBACK | set(settings.allowed_hosts)
        self._tokens_required = settings.tokens_required
        self._origins = {origin.rstrip("/") for origin in settings.allowed_origins}
        self._objection = lru_cache(maxsize=64)(self._object)

    def _object(self, raw_host: bytes, raw_origin: bytes | None) -> str | None:
        name = raw_host.decode("latin-1").lower()
        host = _AUTHORITY.fullmatch(name)
        # A page that rebinds its own name to this server has neither a token nor the cookie.
        if not host or not (self._tokens_required or {host[0], host[1]} & self._hosts):
            return f"Host: {safe_to_quote(name)} is not a name of this server. CAIRN_ALLOWED_HOSTS adds names."
        origin = None if raw_origin is None else raw_origin.decode("latin-1").lower()
        if origin is None or origin in self._origins or _is_same_server(origin, host):
            return None
        return f"Origin: {safe_to_quote(origin)} is another site. CAIRN_ALLOWED_ORIGINS adds sites."

    def check(self, headers: Headers) -> None:
        if objection := self._objection(headers.get(b"host", b""), headers.get(b"origin")):
            raise Rejected("forbidden", objection)
        if not self._tokens_required and (bind := headers.get(_GATEWAY)) and not _is_loopback(bind):
            raise Rejected("forbidden", _EXPOSED)


def require_own_page(method: str, headers: Headers) -> None:
    """A browser adds the cookie by itself, and SameSite lets other ports and sibling domains through."""
    if b"origin" in headers:
        return  # `Sites` has checked it
    site = headers.get(b"sec-fetch-site")
    if site != b"same-origin" and (method not in ("GET", "HEAD") or site not in (None, b"none")):
        raise Rejected("forbidden", "Origin: is required with a sign-in cookie, which only Cairn's own pages may use.")
