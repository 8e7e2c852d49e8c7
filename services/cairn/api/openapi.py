"""The OpenAPI document of all roles, with its schemas taken from the contract's types."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from cairn.api.parameters import EVENT_PARAMETERS, RECALL_PARAMETERS
from cairn.contract import toolsets
from cairn.contract.caller import WORKSPACE_NAME
from cairn.contract.canvas import Layout, LayoutChange
from cairn.contract.errors import CODES
from cairn.contract.requests import Request
from cairn.contract.responses import HealthReport, Recalled, Rejection, Response
from cairn.contract.team.access import Identity
from cairn.version import VERSION

_INPUTS = {"request": Request, "layout change": LayoutChange}
_OUTPUTS = {
    "response": Response,
    "recalled": Recalled,
    "rejection": Rejection,
    "health": HealthReport,
    "layout": Layout,
    "identity": Identity,
}


def _schemas(shapes: dict[str, Any], suffix: str = "") -> tuple[dict[str, Any], dict[str, Any]]:
    """Each shape's schema by name, and the definitions that they refer to."""
    schemas, definitions = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(shape)) for name, shape in shapes.items()],
        ref_template=f"#/components/schemas/{{model}}{suffix}",
    )
    named = {name + suffix: definition for name, definition in definitions["$defs"].items()}
    return {name: schema for (name, _), schema in schemas.items()}, named


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _access_paths(operation: Callable[..., dict[str, Any]], identity: dict[str, Any]) -> dict[str, Any]:
    secrets = [
        {"type": "object", "properties": {name: {"type": "string"}}, "required": [name], "additionalProperties": False}
        for name in ("token", "code")
    ]
    body = {"required": True, **_json({"oneOf": secrets})}
    named = {"name": "workspace", "in": "query", "schema": {"type": "string", "pattern": f"^{WORKSPACE_NAME.pattern}$"}}
    lines: dict[str, Any] = {"content": {"application/x-ndjson": {}}}
    return {
        "/api/session": {
            "post": operation("signIn", "Sign a browser in", _json(identity), requestBody=body),
            "delete": operation("signOut", "Sign it out", _json({"type": "object"})),
        },
        "/api/export": {"get": operation("export", "A workspace as JSON Lines", lines, parameters=[named])},
    }


def document() -> dict[str, Any]:
    (inputs, closed), (outputs, open_ended) = _schemas(_INPUTS, "Input"), _schemas(_OUTPUTS)
    schemas = inputs | outputs
    # Requests refuse unknown fields; responses may grow.
    definitions = {name: {**schema, "additionalProperties": False} for name, schema in closed.items()} | open_ended
    rejections = {
        str(status): {"description": code, **_json(schemas["rejection"])}
        for code, (_, status) in CODES.items()
        if status != 200
    }

    def operation(name: str, summary: str, answer: dict[str, Any], **more: Any) -> dict[str, Any]:
        responses = {"200": {"description": summary, **answer}, **rejections}
        return {"operationId": name, "summary": summary, "responses": responses, **more}

    def body(name: str) -> dict[str, Any]:
        return {"required": True, **_json(schemas[name])}

    def parameters(kind: str, names: tuple[str, ...]) -> list[dict[str, Any]]:
        return [{"name": name, "in": "query", "schema": closed[f"{kind}Input"]["properties"][name]} for name in names]

    recalled = _json({"anyOf": [schemas["recalled"], schemas["rejection"]]})
    stream = {"content": {"text/event-stream": {}, **_json(schemas["rejection"])["content"]}}
    health = operation("health", "Each component's state", _json(schemas["health"]))
    health["responses"]["503"] = {
        "description": "A component is failing",
        **_json({"anyOf": [schemas["health"], schemas["rejection"]]}),
    }
    layout = _json(schemas["layout"])
    tools = {"name": "tools", "in": "query", "schema": {"type": "string", "enum": list(toolsets.INSTRUCTIONS)}}
    paths = {
        "/api/cairn": {
            "post": operation("request", "Answer any request", _json(schemas["response"]), requestBody=body("request")),
            "get": operation("recallAll", "Recall all", recalled, parameters=parameters("Recall", RECALL_PARAMETERS)),
        },
        "/api/events": {
            "get": operation("events", "Follow the log", stream, parameters=parameters("Changes", EVENT_PARAMETERS))
        },
        "/api/cairn/canvas": {
            "get": operation("layout", "The canvas layout", layout),
            "put": operation("movePods", "Move pods", layout, requestBody=body("layout change")),
        },
        "/canvas/events": {"get": operation("layoutEvents", "Follow the canvas layout", stream)},
        "/api/mcp/v1": {
            "get": operation("discovery", "The MCP server and its tools", _json({"type": "object"}), parameters=[tools])
        },
        "/healthz": {"get": health},
        **_access_paths(operation, schemas["identity"]),
    }
    info = {"title": "Cairn", "version": VERSION, "description": "Shared memory for AI coding agents."}
    components = {"schemas": definitions, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    # The empty one: a server on loopback needs no token.
    return {"openapi": "3.1.0", "info": info, "paths": paths, "components": components, "security": [{"token": []}, {}]}
