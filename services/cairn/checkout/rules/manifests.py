"""The scripts, targets and recipes that a package.json, a Makefile or a justfile defines."""

import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

_KINDS = {
    "package.json": "npm",
    **dict.fromkeys(["Makefile", "makefile", "GNUmakefile"], "make"),
    **dict.fromkeys(["justfile", "Justfile", ".justfile"], "just"),
}
_BODY = r"[^\n]*(?P<body>(?:\n[ \t][^\n]*)*)"
_TARGET = re.compile(rf"^(?P<quote>(?P<names>[^\s:=#][^:=#\n]*):)(?!:?=){_BODY}", re.MULTILINE)
_RECIPE = re.compile(
    rf"^(?P<quote>(?:alias +|@)?(?P<names>[\w-]+):?)(?:(?<=:)(?!=)|(?<!:) [^\n]*?:(?!=)|(?<![:\w-]) *:=| *:=){_BODY}",
    re.MULTILINE,
)
_INCLUDE = re.compile(r"^ *(?:[-s]?include|import\??) +([^#\n]+)", re.MULTILINE)


class Task(NamedTuple):
    path: str
    quote: str
    line: int
    body: str  # the same under a new name tells of a rename


@dataclass
class Manifest:
    tasks: dict[str, Task] = field(default_factory=dict)
    # Names that may work though no line defines them: pattern rules, modules, or anything if a part is unreadable.
    patterns: list[str] = field(default_factory=list)
    package: str = ""
    dependencies: set[str] = field(default_factory=set)

    def may_have(self, name: str) -> bool:
        return name in self.tasks or any(re.fullmatch(pattern, name) for pattern in self.patterns)


def kind_of(path: str) -> str | None:
    return _KINDS.get(path.rpartition("/")[2])


def is_part(path: str) -> bool:
    """Whether tasks are commonly defined in a file of this name."""
    return bool(kind_of(path)) or path.endswith((".mk", ".just", ".make")) or "Makefile." in path


def _program(dependency: str) -> str:
    """Its likely command: `biome` for @biomejs/biome, but `playwright` for @playwright/test."""
    scope, _, name = dependency.removeprefix("@").rpartition("/")
    return name if not scope or name in scope else scope


def _package(path: str, text: str) -> Manifest:
    try:
        data = json.loads(text)
        scripts = dict(data.get("scripts") or {})
        needs = {*(data.get("dependencies") or ()), *(data.get("devDependencies") or ())}
    except (ValueError, TypeError, AttributeError, RecursionError):
        return Manifest(patterns=[".*"])
    manifest = Manifest(package=str(data.get("name", "")), dependencies={_program(str(need)) for need in needs})
    start = max(text.find('"scripts"'), 0)
    for found in re.compile(r'"([^"\n]+)"[ \t]*:').finditer(text, start):
        if found[1] in scripts and found[1] not in manifest.tasks:
            line = text.count("\n", 0, found.start()) + 1
            manifest.tasks[found[1]] = Task(path, found[0], line, str(scripts[found[1]]))
    manifest.patterns = [re.escape(name) for name in scripts.keys() - manifest.tasks.keys()]
    return manifest


def _add_rules(manifest: Manifest, kind: str, path: str, text: str) -> None:
    for found in (_TARGET if kind == "make" else _RECIPE).finditer(text):
        task = Task(path, found["quote"], text.count("\n", 0, found.start()) + 1, found["body"].strip())
        if found["names"].startswith(("$(info", "$(error", "$(warning", "$(if", "ifeq", "ifneq")):
            continue
        for name in re.sub(r"\$[({].*[)}]|\$\w", "%", found["names"]).split():
            if "%" in name or name == ".DEFAULT":
                # `%: ; @:` only swallows arguments, but make does succeed with it.
                manifest.patterns.append(".*".join(map(re.escape, name.replace(".DEFAULT", "%").split("%", 2))))
            else:
                manifest.tasks.setdefault(name, task)
    if kind == "just":
        manifest.patterns += [rf"{name}(?:::.*)?" for name in re.findall(r"^mod\?? +([\w-]+)", text, re.MULTILINE)]


def read_manifest(path: str, read: Callable[[str], str | None]) -> Manifest:
    kind = kind_of(path) or ("just" if path.endswith(".just") else "make")
    if kind == "npm":
        return _package(path, read(path) or "")
    manifest, parts = Manifest(), [path]
    for part in parts:
        if (text := read(part)) is None:
            manifest.patterns.append(".*")
            continue
        _add_rules(manifest, kind, part, text)
        folder = posixpath.dirname(path if kind == "make" else part)
        for found in _INCLUDE.finditer(text):
            for name in found[1].split():
                included = posixpath.normpath(posixpath.join(folder, name.strip("'\"")))
                # Settings and compilers' dependency lists are included too, and define no task.
                if included not in parts and not re.search(r"\.env|\.d\)?$", name):
                    parts.append(included)
    return manifest
