"""Try one row of the table on one folder."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from cairn.ingest.learning.reading import Files, values_at
from cairn.ingest.learning.table import Row

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence

_DEFINITION = re.compile(r"^define\b.*?^endef\b", re.MULTILINE | re.DOTALL)


class Claim(NamedTuple):
    value: str
    evidence: list[Evidence]


def filled(template: str, words: dict[str, str]) -> str:
    return re.sub(r"\{([a-z]+)\}", lambda name: words.get(name[1], name[0]), template)


def _by_pattern(files: Files, path: str, pattern: str) -> tuple[Evidence, dict[str, str]] | None:
    # What a Makefile defines for later is no rule yet. Positions stay as they are.
    text = _DEFINITION.sub(lambda block: re.sub(".", " ", block[0]), files.text(path))
    found = re.search(pattern, text, re.MULTILINE)
    return (files.cite(path, *found.span("quote")), found.groupdict("")) if found else None


def _dependency(text: str, start: int, listed: Any, tool: str) -> tuple[int, int] | None:
    name = rf"{re.escape(tool)}(?![\w.-])"
    if not isinstance(listed, list | dict) or not any(re.match(name, str(each)) for each in listed):
        return None
    # With its opening quote, or its `=`, so that a mention elsewhere does not stand in for it.
    pattern = rf"""^[^#\n]*?(["']{name})""" if isinstance(listed, list) else rf"^[ \t]*({name}[ \t]*=)"
    found = re.compile(pattern, re.MULTILINE).search(text, text.rfind("\n", 0, start) + 1)
    return found.span(1) if found else None


def _by_key(files: Files, path: str, row: Row, words: dict[str, str]) -> tuple[Evidence, dict[str, str]] | None:
    wanted, text = filled(row["key"], words).split("."), files.text(path)
    for keys, value in values_at(files.data(path), wanted):
        if not (span := files.locate(path, keys)):
            continue
        said = str(value).lower() if isinstance(value, bool) else value if isinstance(value, str) else None
        learnt = {"name": keys[wanted.index("*")]} if "*" in wanted else {}
        if "unless" in row and (said is None or re.fullmatch(row["unless"], said)):
            continue
        if "tool" in words:
            span = _dependency(text, span[0], value, words["tool"])
        elif "match" in row:
            if not (fits := re.fullmatch(row["match"], said or "")):
                continue
            learnt["found"] = part = fits.groupdict().get("found", fits[0])
            written = re.compile(rf"""\s*=?\s*["']?{re.escape(part)}["']?""").match(text, span[1])
            span = (span[0], written.end()) if written else None
        if span:
            return files.cite(path, *span), learnt
    return None


def claim_of(files: Files, folder: str, row: Row, words: dict[str, str]) -> Claim | None:
    """`words` fill the row's templates."""
    if "manager" in row and not re.fullmatch(row["manager"], words.get("manager", "")):
        return None
    names = [row["file"]] if isinstance(row["file"], str) else row["file"]
    if not (path := next((folder + name for name in names if files.has(folder + name)), None)):
        return None
    found: tuple[Evidence, dict[str, str]] | None = ({"path": path, "byName": True}, {})
    if "pattern" in row:
        found = _by_pattern(files, path, filled(row["pattern"], words))
    elif "key" in row:
        found = _by_key(files, path, row, words)
    return Claim(filled(row.get("value", ""), words | found[1]), [found[0]]) if found else None


def first_claim(files: Files, folder: str, rows: list[Row], words: dict[str, str]) -> Claim | None:
    return next(filter(None, (claim_of(files, folder, row, words) for row in rows)), None)
