"""Change one value in JSON that may hold comments and trailing commas, and leave every other character."""

import json
import re
from typing import Any, NamedTuple

from cairn.contract.decode import repeated_name

# What is never closed runs to the end, or the rest would be searched again from each later opening.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*,|(,)(?=\s*[\]}}])")
_NEXT = re.compile(r"[^\s,:]")


class _Member(NamedTuple):
    start: int
    value: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces keep every position, for splicing and for the line that an error names."""
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0], text)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise ValueError(f"{repeated_name(pairs)!r} appears twice")
    return fields


def parse(text: str) -> Any:
    return json.loads(_blanked(_LAST_COMMA, _blanked(_COMMENT, text)).rstrip() or "{}", object_pairs_hook=_unique)


def _skip(strict: str, at: int) -> int:
    return next(_NEXT.finditer(strict, at)).start()


def _container(bare: str, path: tuple[Any, ...]) -> tuple[int, dict[Any, _Member], int]:
    """Its opening bracket, its members by name or number, and its closing bracket."""
    strict, read = _blanked(_LAST_COMMA, bare), json.JSONDecoder().raw_decode
    opening = _container(bare, path[:-1])[1][path[-1]].value if path else _skip(strict, 0)
    members: dict[Any, _Member] = {}
    end = opening + 1
    while strict[start := _skip(strict, end)] not in "]}":
        key, end = read(strict, start) if strict[opening] == "{" else (len(members), start)
        end = read(strict, value := _skip(strict, end))[1]
        members[key] = _Member(start, value, end)
    return opening, members, start


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def put(text: str, path: tuple[Any, ...], value: Any) -> str:
    if not _blanked(_COMMENT, text).strip():
        text += "{}\n" if text.endswith("\n") or not text else "\n{}\n"
    opening, members, closing = _container(bare := _blanked(_COMMENT, text), path[:-1])
    step = found[1] if (found := re.search(r'^([ \t]+)"', bare, re.MULTILINE)) else "  "
    last = members.get(path[-1]) or next(reversed(members.values()), None)
    is_inline = last is not None and "\n" not in text[opening:closing]
    margin = _margin(text, last.start) if last else _margin(text, opening) + step
    written = json.dumps(value, indent=None if is_inline else step, ensure_ascii=False).replace("\n", "\n" + margin)
    if old := members.get(path[-1]):
        return text[: old.value] + written + text[old.end :]
    name = f"{json.dumps(path[-1])}: " if text[opening] == "{" else ""
    written = (" " if is_inline else "\n" + margin) + name + written
    # After any comment on the last member, which stays on its line.
    at = len(text[:closing].rstrip())
    if last is None:
        return text[:at] + written + ("" if "\n" in text[at:closing] else "\n" + _margin(text, opening)) + text[at:]
    if "," in bare[last.end : closing]:
        return f"{text[:at]}{written},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{written}{text[at:]}"


def delete(text: str, path: tuple[Any, ...]) -> str:
    opening, members, closing = _container(bare := _blanked(_COMMENT, text), path[:-1])
    start, _, end = members[path[-1]]
    if (comma := bare.find(",", end, closing)) >= 0:
        text = text[:comma] + text[comma + 1 :]
    elif (comma := bare.rfind(",", opening, start)) >= 0:
        text, start, end = text[:comma] + text[comma + 1 :], start - 1, end - 1
    before, after = text[:start], text[end:]
    # The user's own, such as a server that is commented out.
    if comments := [found[1] for found in _COMMENT.finditer(text, start, end) if found[1]]:
        return before + "".join(f"{comment}\n{_margin(text, start)}" for comment in comments) + after
    # The line break before it goes too, unless what follows would then join a comment.
    return before.rstrip(None if after.lstrip(" \t\r").startswith("\n") else " \t") + after
