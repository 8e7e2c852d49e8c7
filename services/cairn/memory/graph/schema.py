"""Classes, relation types and rules: the default ones, and those that an administrator added."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple, cast

import orjson

from cairn.contract.errors import Rejected, invalid
from cairn.contract.explain import nearest_few
from cairn.contract.graph import EntityClass, Extension, RelationType, Rule
from cairn.contract.secrets import safe_to_quote
from cairn.memory.graph.tables import extensions
from cairn.store.database import Database

# Before a derived type, which has no name for its inverse, this reads it backwards.
BACKWARDS = "~"


class Step(NamedTuple):
    """A stored type, read in one direction."""

    type: str
    is_forward: bool


class Chain(NamedTuple):
    name: str
    first: Step
    second: Step


def _key(name: str) -> str:
    """`depends on`, `dependsOn` and `DEPENDS_ON` are one."""
    return re.sub(r"[\W_]+", "", name).casefold()


def _unknown(field: str, name: str, what: str, known: Iterable[str]) -> Rejected:
    choices = nearest_few(name, known)
    cause = f"{safe_to_quote(name)} is not a {what}. The nearest: {', '.join(choices)}. `schema` lists all."
    return invalid(field, cause, choices=choices)


class Schema:
    def __init__(self, parts: Iterable[Extension]) -> None:
        """Raises the rejection of a part that does not fit those before it."""
        self.classes: dict[str, EntityClass] = {}
        self.types: dict[str, RelationType] = {}
        self.rules: list[Rule] = []
        self.chains: list[Chain] = []
        self._class_names: dict[str, str] = {}
        self._steps: dict[str, Step] = {}
        for part in parts:
            for index, added in enumerate(part.get("classes", ())):
                self._add_class(added, f"classes[{index}]")
            for index, relation in enumerate(part.get("types", ())):
                self._add_type(relation, f"types[{index}]")
            for index, rule in enumerate(part.get("rules", ())):
                self._add_rule(rule, f"rules[{index}]")

    def class_named(self, name: str, field: str) -> str:
        if found := self._class_names.get(_key(name)):
            return found
        raise _unknown(field, name, "class", self.classes)

    def step_named(self, name: str, field: str) -> Step:
        """By a type's name, or its inverse's."""
        if step := self._steps.get(_key(name)):
            return step._replace(is_forward=step.is_forward != name.startswith(BACKWARDS))
        raise _unknown(field, name, "relation type", self.writable)

    @property
    def writable(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.types.values() for name in (each["name"], each["inverse"])))

    def is_symmetric(self, name: str) -> bool:
        return name in self.types and self.types[name]["inverse"] == name

    def is_one_of(self, name: str | None, classes: list[str]) -> bool:
        while name is not None and name not in classes:
            name = self.classes[name].get("parent") if name in self.classes else None
        return name is not None

    def ends(self, step: Step) -> tuple[list[str], list[str]]:
        """The classes that it leads from, and to."""
        relation = self.types[step.type]
        return (relation["domain"], relation["range"]) if step.is_forward else (relation["range"], relation["domain"])

    def between(self, origin: str, target: str) -> list[str]:
        """The types that fit two classes."""
        ends = ((name, self.ends(self._steps[_key(name)])) for name in self.writable)
        return [name for name, (start, stop) in ends if self.is_one_of(origin, start) and self.is_one_of(target, stop)]

    def _check_new(self, name: str, taken: Iterable[str], field: str) -> None:
        if not re.fullmatch(r"[^\W\d_]\w{0,63}", name):
            raise invalid(field, "must be a letter and up to 63 more letters, digits or underscores")
        if _key(name) in taken:
            raise invalid(field, f"{name} is in the schema already, and what is there cannot be changed")

    def _add_class(self, given: EntityClass, field: str) -> None:
        added = given.copy()
        if "parent" in added:
            added["parent"] = self.class_named(added["parent"], f"{field}.parent")
        if self.classes.get(added["name"]) != added:
            self._check_new(added["name"], self._class_names, f"{field}.name")
            self.classes[added["name"]], self._class_names[_key(added["name"])] = added, added["name"]

    def _add_type(self, given: RelationType, field: str) -> None:
        added: RelationType = {"cardinality": "many", **given}
        name, inverse = added["name"], added["inverse"]
        added["domain"] = [self.class_named(each, f"{field}.domain") for each in given["domain"]]
        added["range"] = [self.class_named(each, f"{field}.range") for each in given["range"]]
        if self.types.get(name) == added:
            return
        if name == inverse and (set(added["domain"]) != set(added["range"]) or added["cardinality"] == "one"):
            raise invalid(
                f"{field}.inverse", "can be the type itself only if it takes many, and its range is its domain"
            )
        self._check_new(name, self._steps, f"{field}.name")
        self.types[name], self._steps[_key(name)] = added, Step(name, True)
        if inverse != name:
            self._check_new(inverse, self._steps, f"{field}.inverse")
            self._steps[_key(inverse)] = Step(name, False)

    def _add_rule(self, rule: Rule, field: str) -> None:
        name = rule["name"]
        if all(chain.name != name for chain in self.chains):
            self._check_new(name, self._steps, f"{field}.name")
            self._steps[_key(name)] = Step(name, True)
        first, second = (
            self.step_named(rule["first"], f"{field}.first"),
            self.step_named(rule["second"], f"{field}.second"),
        )
        if (chain := Chain(name, first, second)) not in self.chains:
            self.rules.append(rule)
            self.chains.append(chain)


@cache
def _default() -> Extension:
    return cast(Extension, tomllib.loads(files("cairn.memory.graph").joinpath("default.toml").read_text("utf-8")))


@lru_cache(maxsize=16)
def built(documents: tuple[str, ...]) -> Schema:
    return Schema([_default(), *map(orjson.loads, documents)])


def schema_of(db: Database) -> Schema:
    return built(extensions(db))
