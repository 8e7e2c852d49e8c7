"""A `filter` as SQL."""

from typing import Any, NamedTuple

from cairn.contract.errors import invalid
from cairn.contract.names import ALL_PROJECTS, item_number
from cairn.contract.notes import Filter
from cairn.contract.times import FOREVER, parse_time
from cairn.memory.tiers.tables import PROCEDURAL, TIER, TIERS
from cairn.store.database import as_array

# On a row `v` of `versions`, as known at :known.
_FOR_NOTES = {
    "ids": "v.note IN (SELECT value FROM json_each(:ids))",
    "tags": """NOT EXISTS (SELECT 1 FROM json_each(:tags)
                           WHERE value NOT IN (SELECT value FROM json_each(v.document, '$.tags')))""",
    "type": "v.document ->> 'type' = :type",
    "tier": f"{TIER} = :tier",
    "source": "v.source = :source",
    "sourcePrefix": "substr(v.source, 1, length(:sourcePrefix)) = :sourcePrefix",
    "cites": "(v.document -> 'evidence' != '[]') = :cites",
    "author": "v.author = :author",
    "thread": "v.thread = :thread",
    "project": f"(v.project IN (:project, '') OR {TIER} = {PROCEDURAL} AND v.document ->> 'outsider' IS NOT 1)",
    "since": "v.at >= :since",
    "until": "v.at < :until",
    "kind": ":kind = 'note'",
}
# On rows of `facts` and `slots`.
_FOR_FACTS = {
    "ids": "-facts.id IN (SELECT value FROM json_each(:ids))",
    "project": "slots.project IN (:project, '')",
    "since": "facts.valid_from >= :since",
    "until": "facts.valid_from < :until",
    "kind": ":kind = 'fact'",
}


class Conditions(NamedTuple):
    for_notes: str
    for_facts: str
    bindings: dict[str, Any]


def numbers_of(ids: list[str]) -> list[int]:
    """A note's number, and the negative of a fact's."""
    numbers = [-item_number(name) for name in ids]
    if 0 in numbers:
        raise invalid(f"filter.ids[{numbers.index(0)}]", "must be the id of a note or a fact, such as n-0001")
    return numbers


def conditions(asked: Filter) -> Conditions:
    given: dict[str, Any] = {name: value for name, value in sorted(asked.items()) if value != []}
    if given.get("project") == ALL_PROJECTS:
        del given["project"]
    given |= {name: parse_time(given[name]) for name in ("since", "until") if name in given}
    if given.get("since", -FOREVER) >= given.get("until", FOREVER):
        raise invalid("filter.until", "must be later than since")
    if "ids" in given:
        given["ids"] = as_array(numbers_of(given["ids"]))
    if "tier" in given:
        given["tier"] = TIERS.index(given["tier"])
    if "tags" in given:
        given["tags"] = as_array(given["tags"])
    return Conditions(
        " AND ".join(_FOR_NOTES[name] for name in given) or "1",
        " AND ".join(_FOR_FACTS.get(name, "0") for name in given) or "1",
        given,
    )
