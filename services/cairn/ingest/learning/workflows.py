"""The command lines of GitHub's and GitLab's CI, each with the folder that it runs in."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cairn.ingest.learning.clues import Claim
from cairn.ingest.learning.reading import Files, values_at

_WORKFLOWS = ".github/workflows/"
_GITLAB = ".gitlab-ci.yml"
# After this, a line runs in another folder, or is only part of a command.
_LEAVES = re.compile(r"\b(cd|pushd)\s|<<|\\$")


def _at(data: object, key: str) -> Any:
    return next((value for _, value in values_at(data, key.split("."))), None)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _github(workflow: dict[str, Any]) -> Iterator[tuple[object, list[Any]]]:
    default = "defaults.run.working-directory"
    for _, job in values_at(workflow, ["jobs", "*"]):
        steps = _listed(_at(job, "steps"))
        checkouts = [step for step in steps if str(_at(step, "uses")).startswith("actions/checkout")]
        # The job's folders are then not this repository's.
        if not any(_at(step, "with.path") or _at(step, "with.repository") for step in checkouts):
            for step in steps:
                folder = _at(step, "working-directory") or _at(job, default) or _at(workflow, default) or "."
                yield folder, [_at(step, "run")]


def _gitlab(pipeline: dict[str, Any]) -> Iterator[tuple[object, list[Any]]]:
    shared = _at(pipeline, "default.before_script") or pipeline.get("before_script", "")
    for name, job in pipeline.items():
        # What a job inherits may change its folder.
        if not str(name).startswith(".") and _at(job, "script") and not (_at(job, "extends") or _at(job, "<<")):
            yield ".", [*_listed(job.get("before_script", shared)), *_listed(job["script"])]


def _lines(script: list[Any]) -> Iterator[str]:
    for part in script:
        if not isinstance(part, str):
            return
        for line in part.splitlines():
            if _LEAVES.search(line):
                return
            yield line.strip()


class Workflows:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._lines: dict[str, list[tuple[str, str]]] = defaultdict(list)
        paths = [_WORKFLOWS + name for name in sorted(files.names(_WORKFLOWS)) if name.endswith((".yml", ".yaml"))]
        for path in filter(files.has, [*paths, _GITLAB]):
            for place, script in (_gitlab if path == _GITLAB else _github)(files.data(path)):
                if isinstance(place, str):
                    folder = f"{posixpath.normpath(place)}/".removeprefix("./")
                    self._lines[folder] += ((line, path) for line in _lines(script))

    def claim(self, folder: str, pattern: str) -> Claim | None:
        """The first line that is such a command and nothing else."""
        for line, path in self._lines[folder]:
            if re.fullmatch(pattern, line):
                written = rf"""^[ \t-]*(?:\w+:[ \t]+)?["']?({re.escape(line)})["']?[ \t]*(?:#.*)?$"""
                if found := re.search(written, self._files.text(path), re.MULTILINE):
                    return Claim(line, [self._files.cite(path, *found.span(1))])
        return None
