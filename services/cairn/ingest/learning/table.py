"""The rows of ecosystems.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import TypedDict, cast


class Row(TypedDict, total=False):
    # Where to look: in a file, which may go by several names; in CI; or among the dependencies.
    file: str | list[str]
    key: str
    pattern: str
    ci: str
    tool: str
    # What must be so. The key's value is cited only where it must `match`.
    match: str
    unless: str
    manager: str
    needs_sources: bool
    needs_tests: bool
    # What follows. A row that fits and says nothing ends the search.
    value: str
    inherits: bool


class Ecosystem(TypedDict, total=False):
    manifests: list[str]
    # These make a package only where no folder above is one.
    loose_manifests: list[str]
    # What a file of such a name must hold to be a manifest.
    marks: dict[str, str]
    languages: dict[str, list[str]]
    signs: dict[str, str]
    # A test file, by its name or by what it holds.
    tests: str
    test_mark: str
    members: list[Row]
    non_members: list[Row]
    # The package manager: as declared, else by its lock file, else by other signs.
    declared: list[Row]
    locks: dict[str, str]
    unlocked: list[Row]
    run: dict[str, str]
    scripts: list[Row]
    tools: list[Row]
    facts: dict[str, list[Row]]


class Table(TypedDict):
    left_out: str
    generated: str
    targets: dict[str, list[str]]
    runners: list[Row]
    ecosystems: dict[str, Ecosystem]


@cache
def table() -> Table:
    return cast(Table, tomllib.loads(files(__package__).joinpath("ecosystems.toml").read_text(encoding="utf-8")))
