"""What an import did, and what it could not take as it was."""

from collections import Counter
from dataclasses import dataclass, field

from cairn.ingest.source import Problem


@dataclass
class Report:
    # By noun, such as "fact".
    added: Counter[str] = field(default_factory=Counter)
    present: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)

    def notice(self, name: str, cause: str) -> None:
        self.problems.append(Problem(name, cause, is_failure=False))

    def failure(self, name: str, cause: str) -> None:
        self.problems.append(Problem(name, cause))
