"""From a tool call to a request, filling in what a model should not have to think about."""

import json
from collections.abc import Mapping
from typing import Any, get_args, get_origin

from cairn.client.client import random_name
from cairn.contract.decode import decode_json
from cairn.contract.errors import Rejected, invalid
from cairn.contract.explain import choices
from cairn.contract.limits import MCP_PAGE_BYTES
from cairn.contract.names import repository_entity
from cairn.contract.requests import Remember, Request
from cairn.contract.scope import project_of, with_context
from cairn.contract.secrets import safe_to_quote
from cairn.contract.shapes import bare, fields_of, form_of, forms_of
from cairn.contract.tools import TOOLS

_KINDS = {
    "cairn_brief": "brief",
    "cairn_recall": "recall",
    "cairn_assert": "assert",
    "cairn_retract": "retract",
    "cairn_search": "search",
    "cairn_read": "read",
}
# The arguments of cairn_remember that are no part of its note.
_BESIDE_NOTE = set(fields_of(Remember)) - {"kind", "note"}


def as_text(result: Mapping[str, Any]) -> str:
    return json.dumps(result, ensure_ascii=False, separators=(",", ":"))


def unquoted(shape: Any, value: Any) -> Any:
    """Models often send an object, list or number as JSON text."""
    plain = bare(shape)
    is_list = get_origin(plain) is list
    is_json = get_origin(plain) in (list, dict) or fields_of(plain) or forms_of(plain) or plain in (int, float, bool)
    if isinstance(value, str) and is_json:
        try:
            value = decode_json(value.encode(errors="backslashreplace"))
        except Rejected:
            return value  # the contract's own error names the field
    if isinstance(value, list) and is_list:
        return [unquoted(get_args(plain)[0], item) for item in value]
    if isinstance(value, dict):
        fields = fields_of(form_of(shape, value))
        return {name: unquoted(fields[name], item) if name in fields else item for name, item in value.items()}
    return value


def unknown_tool(tool: str, known: list[str]) -> Rejected:
    return invalid("name", f"{safe_to_quote(tool)} is not a tool; {choices(tool, known)}")


def _requested(tool: str, arguments: Mapping[str, Any]) -> Any:
    if tool in _KINDS:
        if arguments.get("kind") not in (None, _KINDS[tool]):
            raise invalid("kind", f"is not an argument of {tool}; other kinds go through cairn_request")
        return {**arguments, "kind": _KINDS[tool]}
    if tool == "cairn_remember":
        note = {name: value for name, value in arguments.items() if name not in _BESIDE_NOTE}
        return {"kind": "remember", **{name: arguments[name] for name in arguments.keys() - note}, "note": note}
    if tool != "cairn_request":
        raise unknown_tool(tool, [each["name"] for each in TOOLS])
    if set(arguments) != {"request"}:
        raise invalid("request", 'must be the only argument, and hold the whole request: {"request": {"kind": ...}}')
    return arguments["request"]


def _default(fields: Any, name: str, value: Any) -> None:
    if isinstance(fields, dict) and fields.get(name) is None:
        fields[name] = value


def _fill_step(step: Any, project: str | None) -> None:
    if not isinstance(step, dict):
        return
    if isinstance(step.get("project"), str):
        project = project_of(step)
    entity = repository_entity(project) if project else None
    query = step.get("query")
    if step.get("kind") == "assert":
        _default(step.get("draft"), "validity", {"kind": "until-superseded"})
        _default(step.get("draft"), "entity", entity)
    elif step.get("kind") == "history":
        _default(step, "entity", entity)
    elif isinstance(query, dict) and query.get("kind") in ("exact", "entity"):
        _default(query, "entity", entity)
    elif isinstance(step.get("requests"), list):
        for inner in step["requests"]:
            _fill_step(inner, project)


def to_request(tool: str, arguments: Mapping[str, Any], context: Mapping[str, str]) -> dict[str, Any]:
    request = unquoted(Request, _requested(tool, arguments))
    if not isinstance(request, dict):
        raise invalid("request", "must be an object")
    return filled(request, context)


def filled(request: dict[str, Any], context: Mapping[str, str]) -> dict[str, Any]:
    """The session goes into `context`, which is never compared: a retry through a new bridge is still a replay."""
    fields = fields_of(form_of(Request, request))
    request = with_context(request, context)
    if "idempotencyKey" in fields:
        _default(request, "idempotencyKey", random_name("key"))
        # Without a session of the client's, each write is its own, so that no undo reaches another agent's.
        request = with_context(request, {"session": random_name("mcp", 4)})
    if "maxBytes" in fields:
        _default(request, "maxBytes", MCP_PAGE_BYTES)
    own = request.get("context")
    project = own.get("project") if isinstance(own, dict) else None
    _fill_step(request, project_of({"project": project}) if isinstance(project, str) else None)
    return request
