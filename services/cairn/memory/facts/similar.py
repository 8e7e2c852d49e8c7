"""Names close to a given one, so that `test.command` and `tests.cmd` do not drift apart."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from rapidfuzz.distance import OSA

from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.contract.responses import Similar
from cairn.contract.times import FOREVER
from cairn.memory.facts.merges import Field
from cairn.store.database import Database, column, row

# Only a name's neighbours, sorted forwards and backwards, are compared: a fixed cost in a store of any size.
_NEIGHBOURS = 24
_SUGGESTIONS_MAX = 5

SCHEMA = """
CREATE TABLE names (
    field TEXT NOT NULL, digits TEXT NOT NULL, backwards INTEGER NOT NULL, letters TEXT NOT NULL, name TEXT NOT NULL,
    PRIMARY KEY (field, digits, backwards, letters, name)
) STRICT, WITHOUT ROWID;
"""

# The numbered parameters are the values of `_keys`.
_LEARN = "INSERT INTO names VALUES (?1, ?2, 0, ?3, ?5), (?1, ?2, 1, ?4, ?5)"
_KIN = "SELECT name FROM names WHERE field = ?1 AND digits = ?2"
_NEAR = " UNION ".join(
    f"SELECT * FROM ({_KIN} AND backwards = {way} AND letters {side} {key} "
    f"ORDER BY letters {order} LIMIT {_NEIGHBOURS})"
    for way, key in ((0, "?3"), (1, "?4"))
    for side, order in ((">=", "ASC"), ("<", "DESC"))
)
_WORDS = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DIGITS = re.compile(r"\d+")


def _words(name: str) -> list[str]:
    return _WORDS.findall(_HUMP.sub(" ", name).casefold())


@lru_cache(maxsize=8)  # a new name is looked up, then learnt
def _keys(field: Field, name: str) -> tuple[str, ...]:
    """Names with other digits are other things (`node-20`, `node-22`), so digits come first in the key."""
    letters = "".join(_words(name))
    return field, ".".join(_DIGITS.findall(name)), letters, letters[::-1], name


def _same_word(a: str, b: str) -> bool:
    short, long = sorted((a, b), key=len)
    if short == long or (len(short) >= 4 and short[0] == long[0] and OSA.distance(short, long) <= 1):
        return True
    # An abbreviation: `env` begins its word, and `cmd` is drawn from it with no vowels.
    letters = iter(long)
    clipped = short[0] == long[0] and not re.search("[aeiou]", short[1:]) and all(c in letters for c in short)
    return len(short) >= 3 and (long.startswith(short) or clipped)


def _close(a: list[str], b: list[str], field: Field) -> bool:
    first, second = "".join(a), "".join(b)
    if first == second or sorted(a) == sorted(b) or (len(first) >= 6 and OSA.distance(first, second) <= 1):
        return True
    if len(a) == len(b):
        return all(map(_same_word, a, b))
    # `acme/shop` for `repo:acme/shop`
    short, long = sorted((a, b), key=len)
    return field == "entity" and bool(short) and long[-len(short) :] == short


def _in_use(db: Database, field: Field, name: str, project: str | None, now: int) -> bool:
    sql = f"""SELECT 1 FROM slots CROSS JOIN spans INDEXED BY spans_by_slot ON slot = id
              WHERE {field} = :name AND (:project IS NULL OR project IN (:project, ''))
              AND known_to = {FOREVER} AND valid_to > :now LIMIT 1"""
    return row(db, sql, {"name": name, "project": project, "now": now}) is not None


def new_names(db: Database, entity: str, attribute: str) -> list[tuple[Field, str]]:
    sql = "SELECT EXISTS (SELECT 1 FROM slots WHERE entity = ?), EXISTS (SELECT 1 FROM slots WHERE attribute = ?)"
    names: list[tuple[Field, str]] = [("entity", entity), ("attribute", attribute)]
    return [name for name, is_known in zip(names, row(db, sql, (entity, attribute)), strict=True) if not is_known]


def learn(db: Database, entity: str, attribute: str) -> None:
    """Before their slot is stored."""
    for field, name in new_names(db, entity, attribute):
        if field == "attribute" and name.startswith(RESERVED_ATTRIBUTE_PREFIX):
            continue
        db.execute(_LEARN, _keys(field, name))


def _similar_to(db: Database, field: Field, name: str, project: str | None, now: int) -> list[Similar]:
    keys = _keys(field, name)
    if not row(db, f"{_KIN} LIMIT 1", keys[:2]):
        return []
    words = _words(name)
    close = [other for other in column(db, _NEAR, keys[:4]) if other != name and _close(words, _words(other), field)]
    close.sort(key=lambda other: (OSA.distance(name, other), other))
    # Attributes are a vocabulary that all projects share.
    scope = project if field == "entity" else None
    used = [other for other in close if _in_use(db, field, other, scope, now)]
    return [{"field": field, "name": other} for other in used[:_SUGGESTIONS_MAX]]


def as_attribute(db: Database, name: str, project: str | None, now: int) -> list[Similar]:
    """For a name that was asked for as an entity."""
    return [{"field": "attribute", "name": name}] if _in_use(db, "attribute", name, project, now) else []


def suggestions(db: Database, names: Mapping[Any, Any], project: str | None, now: int) -> list[Similar]:
    """For the entity and the attribute, where `names` has them."""
    fields: list[Field] = ["entity", "attribute"]
    return [s for field in fields if field in names for s in _similar_to(db, field, names[field], project, now)]
