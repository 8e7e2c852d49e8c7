"""Ids and names with a fixed meaning."""

import re
from collections.abc import Mapping
from typing import Any

ALL_PROJECTS = "*"
RESERVED_ATTRIBUTE_PREFIX = "cairn."
LEARN_COMMAND = "cairn learn"
RULE_PREFIX = "rule."

_ID = re.compile(r"([eflnp])-([0-9]{4}|[1-9][0-9]{4,17})")


def fact_id(number: int) -> str:
    return f"f-{number:04d}"


def note_id(number: int) -> str:
    return f"n-{number:04d}"


def entity_id(number: int) -> str:
    return f"e-{number:04d}"


def lesson_id(number: int) -> str:
    return f"l-{number:04d}"


def proposal_id(number: int) -> str:
    return f"p-{number:04d}"


def correction_id(position: int) -> str:
    return f"c-{position:04d}"


def _number(text: str, letter: str) -> int | None:
    match = _ID.fullmatch(text)
    return int(match[2]) if match and match[1] == letter else None


def fact_number(text: str) -> int | None:
    return _number(text, "f")


def note_number(text: str) -> int | None:
    return _number(text, "n")


def entity_number(text: str) -> int | None:
    return _number(text, "e")


def lesson_number(text: str) -> int | None:
    return _number(text, "l")


def proposal_number(text: str) -> int | None:
    return _number(text, "p")


def item_id(number: int) -> str:
    """For a fact's number, or the negative of a note's."""
    return fact_id(number) if number > 0 else note_id(-number)


def item_number(text: str) -> int:
    """The reverse; 0 for what is the id of neither."""
    return fact_number(text) or -(note_number(text) or 0)


def repository_entity(project: str) -> str:
    """The entity that stands for a project: `repo:acme/shop` for `github.com/acme/shop`."""
    if re.fullmatch(r"[0-9a-f]{40,64}", project):
        return f"repo:{project[:12]}"
    host, _, path = project.partition("/")
    return f"repo:{path or host}"


def is_learnt_rule(fact: Mapping[str, Any]) -> bool:
    """Whether `cairn learn` took it from an agent's rule file."""
    attribute, command = str(fact["attribute"]), str(fact["provenance"].get("command"))
    return attribute.startswith(RULE_PREFIX) and command.startswith(LEARN_COMMAND)
