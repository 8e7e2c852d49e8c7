"""MCP's methods for a server that has only tools, on one connection. A test holds it to the SDK's answers."""

from collections.abc import Mapping
from typing import Any

from cairn.contract import tools, toolsets
from cairn.version import VERSION

Json = dict[str, Any]

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
_NO_METHOD, _INVALID_PARAMS, _UNSUPPORTED_VERSION = -32601, -32602, -32022

# From this revision on there is no handshake, and each request says who asks.
_FIRST_STATELESS = tools.PROTOCOL_VERSIONS.index("2026-07-28")
_WITH_HANDSHAKE, _STATELESS = tools.PROTOCOL_VERSIONS[:_FIRST_STATELESS], tools.PROTOCOL_VERSIONS[_FIRST_STATELESS:]
_META = "io.modelcontextprotocol/"
_SERVER = {"name": tools.SERVER_NAME, "version": VERSION}
_CAPABILITIES = {"tools": {"listChanged": False}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}


class Refusal(Exception):
    """A JSON-RPC error."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


def _field(holder: Mapping[str, Any], name: str, kind: type, default: object = None) -> Any:
    value = default if holder.get(name) is None else holder[name]
    if not isinstance(value, kind):
        raise Refusal(_INVALID_PARAMS, f"{name}: must be {'a string' if kind is str else 'an object'}")
    return value


def _name_of(client: object) -> str:
    return name if isinstance(client, dict) and isinstance(name := client.get("name"), str) else ""


class Request:
    def __init__(self, message: Json) -> None:
        self.method: str = message["method"]
        self.params: Json = _field(message, "params", dict, {})
        self.meta: Json = _field(self.params, "_meta", dict, {})
        version = self.meta.get(f"{_META}protocolVersion")
        self.is_stateless = version is not None and self.method != "initialize"
        if self.is_stateless:
            _field(self.meta, f"{_META}clientCapabilities", dict)
            if version not in _STATELESS:
                data = {"supported": _STATELESS, "requested": version}
                raise Refusal(_UNSUPPORTED_VERSION, "Unsupported protocol version", data)

    def tool(self) -> tuple[str, Json]:
        """The name and the arguments of a `tools/call`."""
        return _field(self.params, "name", str), _field(self.params, "arguments", dict, {})

    def completed(self, result: Json) -> Json:
        if self.is_stateless:
            return {**result, "resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        return result


class Connection:
    def __init__(self, tool_set: str) -> None:
        self._tool_set = tool_set
        self._about = {"capabilities": _CAPABILITIES, "instructions": toolsets.INSTRUCTIONS[tool_set]}
        self._client = ""

    def client_of(self, request: Request) -> str:
        return _name_of(request.meta.get(f"{_META}clientInfo")) if request.is_stateless else self._client

    def answer(self, request: Request) -> Json:
        """To any method but `tools/call`."""
        match request.method, request.is_stateless:
            case "initialize", _:
                asked = _field(request.params, "protocolVersion", str)
                self._client = _name_of(request.params.get("clientInfo"))
                version = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
                return {**self._about, "protocolVersion": version, "serverInfo": _SERVER}
            case "server/discover", True:
                return {**self._about, "supportedVersions": _STATELESS, **_UNCACHED}
            case "tools/list", is_stateless:
                return {"tools": toolsets.listing(self._tool_set), **(_UNCACHED if is_stateless else {})}
            case "ping", False:
                return {}
        raise Refusal(_NO_METHOD, "Method not found", request.method)
