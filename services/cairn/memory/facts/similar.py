"""Names close to a given one, so that `test.command` and `tests.cmd` do not drift apart."""

import re
from typing import Literal

from rapidfuzz.distance import OSA

from cairn.contract.responses import Similar
from cairn.contract.times import FOREVER
from cairn.store.database import Database, column, row

Field = Literal["entity", "attribute"]

# Only a name's neighbours, sorted forwards and backwards, are compared: a fixed cost in a store of any size.
_NEIGHBOURS = 24
_SUGGESTIONS_MAX = 5

SCHEMA = """
CREATE TABLE names (
    field TEXT NOT NULL, digits TEXT NOT NULL, forwards TEXT NOT NULL, name TEXT NOT NULL, backwards TEXT NOT NULL,
    PRIMARY KEY (field, digits, forwards, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX names_backwards ON names (field, digits, backwards);
"""

_KIN = "SELECT name FROM names WHERE field = :field AND digits = :digits"
_NEAR = " UNION ".join(
    f"SELECT * FROM ({_KIN} AND {key} {side} :{key} ORDER BY {key} {order} LIMIT {_NEIGHBOURS})"
    for key in ("forwards", "backwards")
    for side, order in ((">=", "ASC"), ("<", "DESC"))
)
_WORDS = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DIGITS = re.compile(r"\d+")


def _words(name: str) -> list[str]:
    return _WORDS.findall(_HUMP.sub(" ", name).casefold())


def _keys(field: Field, name: str) -> dict[str, str]:
    """Names with other digits are other things (`node-20`, `node-22`), so digits come first in the key."""
    letters = "".join(_words(name))
    digits = ".".join(_DIGITS.findall(name))
    return {"field": field, "digits": digits, "forwards": letters, "name": name, "backwards": letters[::-1]}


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


def is_known(db: Database, field: Field, name: str) -> bool:
    return row(db, f"SELECT 1 FROM slots WHERE {field} = ? LIMIT 1", (name,)) is not None


def learn(db: Database, field: Field, name: str) -> None:
    db.execute("INSERT INTO names VALUES (:field, :digits, :forwards, :name, :backwards)", _keys(field, name))


def similar_to(db: Database, field: Field, name: str, project: str | None, now: int) -> list[Similar]:
    keys = _keys(field, name)
    if not row(db, f"{_KIN} LIMIT 1", keys):
        return []
    words = _words(name)
    close = [other for other in column(db, _NEAR, keys) if other != name and _close(words, _words(other), field)]
    close.sort(key=lambda other: (OSA.distance(name, other), other))
    # Attributes are a vocabulary that all projects share.
    scope = project if field == "entity" else None
    used = [other for other in close if _in_use(db, field, other, scope, now)]
    return [{"field": field, "name": other} for other in used[:_SUGGESTIONS_MAX]]
