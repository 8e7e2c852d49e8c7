"""A file's header, in YAML or TOML. Every scalar stays the text that was written, so `no` is no boolean."""

import re
from datetime import date
from typing import Any, NamedTuple

from cairn.contract.configs import TOO_DEEP, check_aliases, read_toml
from cairn.contract.limits import JSON_DEPTH_MAX

# Strings, and lists and mappings of the same. YAML's aliases are shared, and may nest without limit.
Fields = dict[str, Any]

# A rule above prose is no header: its first line is a key, a comment, a table or the end.
_OPENING = re.compile(r"\s*?^(---|\+\+\+)[ \t]*\n(?=\s*(?:[^\n:=]{1,80}[:=]|#|\[|\{|\1))", re.MULTILINE)
_CLOSING = {"---": re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)"), "+++": re.compile(r"\n\+\+\+[ \t]*(?:\n|\Z)")}
_KEY = re.compile(r"(\w[\w .-]{0,80}?)[ \t]*[:=][ \t]*(.*)")
_NULLS = {"~", "null", "Null", "NULL"}


class Parted(NamedTuple):
    fields: Fields
    body: str
    fault: str | None = None  # why the header could be read only in part


def _yaml(header: str) -> object:
    """Built from events, because the library's own loader recurses without limit."""
    import yaml

    parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(header)
    stack: list[list[Any]] = [[]]
    opened: list[str | None] = []
    anchors: dict[str | None, object] = {}
    value: object
    try:
        check_aliases(header)
        while event := parser.get_event():
            kind = type(event)
            if kind is yaml.ScalarEvent:
                value = anchors[event.anchor] = "" if event.value in _NULLS and not event.style else event.value
            elif kind is yaml.AliasEvent:
                value = anchors[event.anchor]
            elif kind is yaml.MappingEndEvent:
                items = stack.pop()
                value = anchors[opened.pop()] = dict(zip(items[::2], items[1::2], strict=True))
            elif kind is yaml.SequenceEndEvent:
                value = anchors[opened.pop()] = stack.pop()
            else:
                if isinstance(event, yaml.CollectionStartEvent):
                    stack.append([])
                    opened.append(event.anchor)
                if len(opened) > JSON_DEPTH_MAX:
                    raise ValueError(TOO_DEEP)
                continue
            stack[-1].append(value)
    except yaml.MarkedYAMLError as error:
        raise ValueError(
            f"{error.problem}, near line {error.problem_mark.line + 2 if error.problem_mark else 2}"
        ) from None
    except yaml.YAMLError:
        raise ValueError("it holds a control character") from None
    except TypeError:
        raise ValueError("it holds a placeholder such as {{date}}") from None
    except KeyError as error:
        raise ValueError(f"*{error.args[0]} refers to nothing") from None
    return stack[0][0] if stack[0] else {}


def _written(value: object) -> object:
    if isinstance(value, dict):
        return {key: _written(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_written, value))
    return (
        value.isoformat() if isinstance(value, date) else str(value).lower() if isinstance(value, bool) else str(value)
    )


def _toml(header: str) -> object:
    try:
        return _written(read_toml(header))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _salvaged(header: str) -> Fields:
    """Keys at the margin, each with one value or a list."""
    fields: Fields = {}
    key = ""
    for line in header.split("\n"):
        if pair := _KEY.fullmatch(line.rstrip()):
            key, value = pair.groups()
            is_list = value.startswith("[") and value.endswith("]") and not value.startswith("[[")
            fields[key] = list(map(_unquoted, value[1:-1].split(","))) if is_list else _unquoted(value) or []
        elif line.lstrip().startswith("- ") and isinstance(fields.get(key), list):
            fields[key].append(_unquoted(line.lstrip()[2:]))
    return fields


def header_span(text: str) -> tuple[str, str, str] | None:
    """Its fence, the header and the body."""
    if (opening := _OPENING.match(text)) and (closing := _CLOSING[opening[1]].search(text, opening.end() - 1)):
        return opening[1], text[opening.end() : closing.start() + 1], text[closing.end() :]
    return None


def part(text: str) -> Parted:
    if not (span := header_span(text)):
        if (opening := _OPENING.match(text)) and _KEY.match(text, opening.end()):
            return Parted(_salvaged(text[opening.end() :].partition("\n\n")[0]), text, "it is never closed")
        return Parted({}, text)
    fence, header, body = span
    try:
        fields = _yaml(header) if fence == "---" else _toml(header)
    except ValueError as error:
        return Parted(_salvaged(header), body, str(error))
    return Parted(fields, body) if isinstance(fields, dict) and (fields or not header.strip()) else Parted({}, text)


def scalar(value: object) -> str:
    """On one line. Empty for anything but a string."""
    return " ".join(value.split()) if isinstance(value, str) else ""


def scalars(value: object) -> list[str]:
    """The strings of a list, or the one string."""
    return list(filter(None, map(scalar, value if isinstance(value, list) else [value])))
