"""A source set to read one place into one project, and what a run of it did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cairn.contract.scope import project_of
from cairn.contract.secrets import redact
from cairn.ingest import registry
from cairn.ingest.source import Options, Problem, Source

COUNTS = ("added", "revised", "moved", "unchanged", "ended", "heldBack")


def recalled(remembered: dict[str, str]) -> Options:
    path = Path(remembered["path"]) if "path" in remembered else None
    texts = {option: remembered.get(option) for option in ("repo", "since", "encoding")}
    return Options(Path(remembered.get("folder", ".")).resolve(), path, okf="okf" in remembered, **texts)


class Feed(NamedTuple):
    name: str
    source: Source
    project: str | None
    # The user named the project, so no piece may choose another.
    is_project_fixed: bool = False

    @classmethod
    def of(cls, name: str, options: Options, project: str | None) -> "Feed":
        source = registry.create(name, options)
        return cls(name, source, project_of({"project": project or source.project}), project is not None)

    @classmethod
    def again(cls, name: str, project: str | None, remembered: dict[str, str]) -> "Feed":
        options = recalled(remembered)
        return cls(name, registry.create(name, options, is_rerun=True), project, "project" in remembered)

    def keeping(self, remembered: dict[str, str]) -> "Feed":
        """With the options of an earlier run, where it was given none."""
        return self._replace(source=registry.create(self.name, recalled(remembered | self.remembered)))

    @property
    def remembered(self) -> dict[str, str]:
        options = self.source.options._asdict() | {"project": self.is_project_fixed}
        # Then the folder that the command ran in does not matter, and must not count as a change.
        if options["path"] or options["repo"]:
            del options["folder"]
        return {name: "true" if value is True else redact(str(value)) for name, value in options.items() if value}


@dataclass
class Summary:
    source: str
    place: str
    project: str | None
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    # Why the run ended early.
    error: str | None = None
    # In a dry run: each piece's name, with the number of its notes and of the notes that it ends.
    planned: list[tuple[str, int, int]] | None = None

    @property
    def failures(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.is_failure]

    @property
    def has_changed(self) -> bool:
        return self.counts.total() > self.counts["unchanged"] + self.counts["heldBack"]

    def as_json(self) -> dict[str, Any]:
        planned = [{"name": name, "notes": notes, "ended": ended} for name, notes, ended in self.planned or ()]
        return {
            "source": self.source,
            "place": self.place,
            "project": self.project,
            **({name: self.counts[name] for name in COUNTS} if self.planned is None else {"wouldRead": planned}),
            "problems": [{"name": name, "cause": cause, "failed": failed} for name, cause, failed in self.problems],
            "error": self.error,
        }
