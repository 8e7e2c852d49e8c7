"""Questions about the request types, for error messages and for doors that fill in fields."""

from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


def bare(shape: Any) -> Any:
    """The type without its validators, and without `| None`."""
    while hasattr(shape, "__metadata__"):
        shape = shape.__origin__
    return get_args(shape)[0] if get_args(shape)[1:] == (NoneType,) else shape


@cache
def fields_of(shape: Any) -> dict[str, Any]:
    return get_type_hints(shape) if is_typeddict(shape) else {}


def forms_of(shape: Any) -> dict[str, Any]:
    """The members of a union by their `kind`; empty for any other type."""
    shape = bare(shape)
    if get_origin(shape) not in (Union, UnionType):
        return {}
    return {get_args(fields_of(form)["kind"])[0]: form for form in get_args(shape) if "kind" in fields_of(form)}


def form_of(shape: Any, value: Any) -> Any:
    """The member of a union that a value says it is, else the type itself."""
    kind = value.get("kind") if isinstance(value, dict) else None
    return forms_of(shape).get(kind, bare(shape)) if isinstance(kind, str) else bare(shape)


def field_names(shape: Any) -> set[str]:
    """Every field name used at any depth."""
    names: set[str] = set()
    waiting, seen = [shape], set()
    while waiting:
        part = bare(waiting.pop())
        if not is_typeddict(part):
            waiting += get_args(part)
        elif part not in seen:
            seen.add(part)
            names.update(fields_of(part))
            waiting += fields_of(part).values()
    return names
