"""The rights that each request kind needs. Checked at the door, so that a receipt is never replayed to less."""

from collections.abc import Iterator, Mapping
from typing import Any

from cairn.contract.caller import Caller, Rights
from cairn.contract.errors import Rejected

_KINDS: dict[Rights, str] = {
    "read": """whoami health recall search read recent lessons brief history changes stats why sources cursors purges
        tidy schema entities related proposals projects beliefs lineage inbox sessions overview pods""",
    "write": """assert retract end confirm record remember revise forget demote sweep define link unlink merge review
        feedback undo batch ingest push""",
    "admin": """extend accesses purge tokens create-token revoke-token create-sign-in workspaces create-workspace
        delete-workspace offboard""",
}
NEEDED: dict[str, Rights] = {kind: rights for rights, kinds in _KINDS.items() for kind in kinds.split()}
_NOT_OVER_MCP = {
    "record": "no MCP tool can record verdicts. Run `cairn check --record`.",
    "sweep": "over MCP, tidying can only be previewed. A person runs `cairn tidy --yes`.",
}


def require(rights: Rights, caller: Caller, what: str) -> None:
    """Raises `forbidden`. `what` begins the message."""
    if rights == "admin" and caller.over_mcp:
        raise Rejected("forbidden", f"{what} is only for an administrator, and no MCP tool is one.", rights=rights)
    if not {"read": not caller.is_stranger, "write": caller.may_write, "admin": caller.administrator}[rights]:
        who = "is only for an administrator" if rights == "admin" else f"needs {rights} rights"
        raise Rejected("forbidden", f"{what} {who}; this token has {caller.rights} rights.", rights=rights)


def _reviews(step: Mapping[str, Any], path: str = "") -> Iterator[str]:
    """The fields that say a person reviewed something."""
    if step.get("reviewed"):
        yield f"{path}reviewed"
    if step.get("note", {}).get("trust") == "human-reviewed":
        yield f"{path}note.trust"
    for name in ("requests", "notes"):
        for index, inner in enumerate(step.get(name, ())):
            yield from _reviews(inner, f"{path}{name}[{index}].")


def require_right(request: Mapping[str, Any], caller: Caller) -> None:
    """Raises `forbidden`. A kind that is not listed is an administrator's."""
    kind = request["kind"]
    needed = NEEDED.get(kind, "admin")
    if needed == "read" and not caller.is_stranger:
        return
    require(needed, caller, f"kind: {kind}")
    if caller.over_mcp and kind in _NOT_OVER_MCP:
        raise Rejected("forbidden", f"kind: {_NOT_OVER_MCP[kind]}")
    if not caller.is_service:
        return
    # A push carries its history's reviews along, and a person's token or link could grant them.
    if kind in ("push", "create-sign-in") or (kind == "create-token" and not request.get("service")):
        raise Rejected("forbidden", f"kind: this {kind} acts for a person, and this token is a service's.")
    if needed == "write" and (field := next(_reviews(request), None)):
        raise Rejected("forbidden", f"{field}: only a person can grant human-reviewed, and this token is a service's.")
