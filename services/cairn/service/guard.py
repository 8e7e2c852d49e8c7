"""Say who the caller is, and turn away whoever may not ask. The settings decide, never the peer's address."""

import re
from functools import lru_cache, partial

from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cairn.contract.caller import DOOR_HEADER, STRANGER, VERSION_HEADER, WORKSPACE_HEADER, Answer, Caller
from cairn.contract.errors import Rejected, invalid
from cairn.service.dispatch import Dispatcher
from cairn.service.keyring import Credential
from cairn.service.replies import reply
from cairn.service.settings import Settings
from cairn.service.sites import Headers, Sites, require_own_page
from cairn.service.watching import Check, Watched, checked_on_arrival
from cairn.store.database import identity
from cairn.version import VERSION

SESSION_PATH = "/api/session"
OLDEST_CLIENT = "0.1.0"

_DOOR, _VERSION, _WORKSPACE = (name.lower().encode() for name in (DOOR_HEADER, VERSION_HEADER, WORKSPACE_HEADER))
_OUR_VERSION = (_VERSION, VERSION.encode())
_CALLER = "cairn.caller"
_OPERATOR = Caller()
_DESCRIPTIONS = ("/healthz", "/api/mcp/v1", "/openapi.json")
_PAGES = re.compile(r"/|/canvas|(/canvas)?/web/.*")
_NO_TOKEN = (
    "This server needs a token, as `Authorization: Bearer TOKEN`. An administrator makes one with "
    "`cairn token create`, and `cairn join URL` saves it."
)


def caller_of(scope: Scope) -> Caller:
    caller: Caller = scope[_CALLER]
    return caller


def cookie_name(headers: Headers) -> str:
    """A browser shares cookies among a host's ports, so two servers there would sign each other out."""
    port = headers.get(b"host", b"").rpartition(b":")[2]
    return f"cairn-session-{port.decode()}" if port.isdigit() else "cairn-session"


def cookie_of(headers: Headers) -> str | None:
    return cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(cookie_name(headers))


def _numbers(version: str) -> tuple[int, ...]:
    match = re.match(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", version)
    return tuple(map(int, match.groups())) if match else ()


@lru_cache(maxsize=16)
def _mismatch(sent: bytes) -> str | None:
    if not (theirs := _numbers(sent.decode("latin-1"))):
        return f"must be a version, such as {VERSION}"
    both = f"this client is {'.'.join(map(str, theirs))} and the server is {VERSION}"
    if theirs < _numbers(OLDEST_CLIENT):
        return f"{both}. Upgrade the client."
    return f"{both}. Upgrade the server." if theirs[0] > _numbers(VERSION)[0] else None


def _is_private(scope: Scope) -> bool:
    """Whether it came to one of the store's Unix sockets, which only the store's owner can open."""
    server = scope.get("server")
    return server is not None and server[1] is None


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, dispatcher: Dispatcher) -> None:
        self._app = app
        self._sites = Sites(settings)
        self._tokens_required = settings.tokens_required
        self._paths, self._administration = dispatcher.paths, dispatcher.administration
        self._keyring = dispatcher.administration.keyring

    def _identify(self, scope: Scope, headers: Headers) -> tuple[Caller, Credential | None]:
        if (authorization := headers.get(b"authorization")) is not None:
            scheme, _, secret = authorization.decode("latin-1").partition(" ")
            if scheme.lower() != "bearer":
                raise Rejected("unauthorized", "Authorization: must be `Bearer` and a token.")
            credential = Credential.of(secret.strip())
            return self._keyring.holder(credential), credential
        is_open = not self._tokens_required or _is_private(scope)
        may_look = is_open or scope["path"] in _DESCRIPTIONS
        if b"cookie" in headers and (cookie := cookie_of(headers)):
            credential = Credential.of(cookie, is_cookie=True)
            try:
                caller = self._keyring.holder(credential)
            except Rejected as rejection:
                # Nobody chose to send an old cookie, so it locks nobody out of what is open.
                if not may_look or rejection.code != "unauthorized":
                    raise
            else:
                require_own_page(scope["method"], headers)
                return caller, credential
        if not may_look:
            raise Rejected("unauthorized", _NO_TOKEN)
        return _OPERATOR if is_open else STRANGER, None

    def _visiting(self, workspace: str, credential: Credential | None) -> Check:
        """A visitor's token outlives the workspace, and must not follow on into a new one of the same name."""
        path = self._paths.database(workspace)
        found = identity(path)

        def check() -> None:
            if credential:
                self._keyring.holder(credential)
            if identity(path) != found:
                raise invalid(WORKSPACE_HEADER, f"{workspace} was deleted or replaced")

        return check

    def _admit(self, scope: Scope) -> Check | None:
        """Sets the caller. Returns what must go on holding while the request lasts."""
        headers = dict(scope["headers"])
        self._sites.check(headers)
        if scope["path"] == SESSION_PATH or _PAGES.fullmatch(scope["path"]):
            return None
        if _VERSION in headers and scope["path"] not in _DESCRIPTIONS and (cause := _mismatch(headers[_VERSION])):
            raise invalid(VERSION_HEADER, cause)
        caller, credential = self._identify(scope, headers)
        check: Check | None = credential and partial(self._keyring.holder, credential)
        if caller.token:
            self._administration.usage.spend(caller.token)
        if _WORKSPACE in headers and (named := headers[_WORKSPACE].decode("latin-1")) != caller.workspace:
            caller = caller._replace(workspace=self._administration.reach(caller, named, WORKSPACE_HEADER))
            check = self._visiting(named, credential)
        scope[_CALLER] = caller.as_agent() if headers.get(_DOOR) == b"mcp" else caller
        return check

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_versioned(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), _OUR_VERSION]
            await send(message)

        scope[_CALLER] = STRANGER
        try:
            check = self._admit(scope)
        except Rejected as rejection:
            return await reply(Answer.refusing(rejection))(scope, receive, send_versioned)
        if check and scope["method"] == "GET":
            return await Watched(check, send_versioned).run(self._app, scope, receive)
        return await self._app(scope, checked_on_arrival(receive, check) if check else receive, send_versioned)
