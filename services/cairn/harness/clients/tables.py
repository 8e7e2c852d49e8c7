"""Change one value in TOML. tomlkit counts the comments after a table as its own, though they head what follows."""

import re
import tomllib
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

_COMMENT = re.compile(r"^[ \t]*#.*\n?", re.MULTILINE)
_LAST_COMMENTS = re.compile(r"(?:^[ \t]*(?:#.*)?\r?\n)+\Z", re.MULTILINE)


def put(text: str, path: tuple[Any, ...], value: Any) -> str:
    document: Any = tomlkit.parse(text)
    parent = reduce(getitem, path[:-1], document)
    if isinstance(value, dict) and path[-1] not in parent:
        # At the end, it parts no comment from its table. An inline parent does not allow that.
        table = tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(path), value))
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(longer := f"{text}\n{table}" if text else table)
            return longer
        (inline := tomlkit.inline_table()).update(value)
        value = inline
    if path[-1] == len(parent):
        parent.append(value)
    else:
        parent[path[-1]] = value
    return tomlkit.dumps(document)


def delete(text: str, path: tuple[Any, ...]) -> str:
    document: Any = tomlkit.parse(text)
    del reduce(getitem, path[:-1], document)[path[-1]]
    kept = iter(tomlkit.dumps(document).splitlines(keepends=True))
    result, gone, wanted = "", "", next(kept, None)
    for line in text.splitlines(keepends=True):
        if line == wanted:
            result, gone, wanted = result + _heading(gone) + line, "", next(kept, None)
        else:
            gone += line
    if wanted is not None:  # It was part of a line.
        return tomlkit.dumps(document)
    ending = _heading(gone)
    return result[:-1] if gone and not ending and result.endswith("\n\n") else result + ending


def _heading(removed: str) -> str:
    """Its lines of comment. The last ones head what follows, and keep their blank lines."""
    last = found[0] if (found := _LAST_COMMENTS.search(removed)) else ""
    earlier = "".join(_COMMENT.findall(removed.removesuffix(last)))
    return earlier + (last.lstrip("\n") if "#" in last else "")
