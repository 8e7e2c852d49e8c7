"""Ids and names with a fixed meaning."""

import re

ALL_PROJECTS = "*"
RESERVED_ATTRIBUTE_PREFIX = "cairn."

_FACT_ID = re.compile(r"f-([0-9]{4}|[1-9][0-9]{4,17})")


def fact_id(number: int) -> str:
    return f"f-{number:04d}"


def fact_number(text: str) -> int | None:
    match = _FACT_ID.fullmatch(text)
    return int(match[1]) if match else None


def repository_entity(project: str) -> str:
    """The entity that stands for a project: `repo:acme/shop` for `github.com/acme/shop`."""
    if re.fullmatch(r"[0-9a-f]{40,64}", project):
        return f"repo:{project[:12]}"
    host, _, path = project.partition("/")
    return f"repo:{path or host}"
