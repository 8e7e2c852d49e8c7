"""A tool is the type of its arguments, which gives its schema, its defaults and, as a docstring, its description."""

from typing import Annotated, Any, NamedTuple, NotRequired

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.tools import listed_tool

READS = ("readOnly", "idempotent")
# Strict clients refuse a union; the rest would only cost context.
_LEFT_OUT = ("$defs", "anyOf", "title", "minLength", "maxLength", "maxItems")


def about(description: str) -> Any:
    return Field(description=description)


def count(default: int, most: int, least: int = 1) -> Any:
    return Field(default=default, ge=least, le=most)


class Continued(TypedDict):
    offset: NotRequired[Annotated[int, count(0, limits.PAGE_ITEMS_MAX, 0), about("To go on where a result stopped.")]]


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    whole = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    plain = {name: value for name, value in whole.items() if name not in ("$ref", *_LEFT_OUT)}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    if "properties" in plain:
        plain["properties"] = {name: _plain(inner, definitions) for name, inner in plain["properties"].items()}
    return plain


class Declared(NamedTuple):
    arguments: Any
    hints: tuple[str, ...] = ()
    successor: str | None = None  # of a deprecated name

    def listed(self, name: str) -> dict[str, Any]:
        generated = TypeAdapter(self.arguments).json_schema()
        schema = _plain(generated, generated.get("$defs", {}))
        description = " ".join(schema.pop("description").split())
        if self.successor:
            description = f"Deprecated: use {self.successor}, which does the same."
        return listed_tool(name, description, schema, *self.hints)
