"""What a shell command does, as far as mining needs to know."""

import re
from typing import NamedTuple

_LOOKING = re.compile(
    r"""(?:ls|cat|head|tail|less|grep|rg|find|fd|which|type|test|\[|echo|printf|pwd|wc|stat|file|tree|diff|nl|sleep|cd
    |true|false|ps|pgrep|lsof|env|sed\ -n
    |git\ (?:status|diff|log|show|blame|grep|branch|ls-files|rev-parse))(?:\ |$)""",
    re.VERBOSE,
)
_WRITES = re.compile(r"(?<![\d&])>>?\s*(?!/dev/null|&)\S")
_TRIMMING = re.compile(r"\s*\d?>&\d|\s*\|\s*(?:tail|head|grep|tee|less|cat)\b.*")
_LAUNCHER = re.compile(
    r"(?:(?:\w+=\S*|sudo|time|timeout \S+|npx|(?:uv|poetry|pipenv) run|bundle exec|\S*python[\d.]* -m) )*"
)

_REHEARSES = re.compile(r" (?:--(?:version|help|collect-only|dry-run|list|no-run)|--co|-h)(?: |$)")


class Command(NamedTuple):
    line: str  # without what only trims its output
    program: str
    arguments: tuple[str, ...]  # those that are no options

    @classmethod
    def of(cls, text: str) -> "Command":
        line = " ".join(_TRIMMING.sub("", text).split())
        steps = [step for step in re.split(r" ?(?:&&|;) ?", line) if step]
        last = next((step for step in reversed(steps) if not _LOOKING.match(step)), steps[-1] if steps else "")
        program, *rest = _LAUNCHER.sub("", last, 1).split() or [""]
        name = program.rpartition("/")[2].rstrip("0123456789.")
        return cls(line, name, tuple(word for word in rest if not word.startswith("-") and word != "run"))

    @property
    def only_looks(self) -> bool:
        steps = re.split(r" ?(?:&&|;|\|\|?) ?", self.line)
        return all(_LOOKING.match(step) or _REHEARSES.search(step) for step in steps) and not _WRITES.search(self.line)

    def repeats(self, earlier: "Command") -> bool:
        """Whether it tries the same again, perhaps launched otherwise, or runs all tests where that ran some."""
        if self.program != earlier.program or earlier.only_looks:
            return False
        is_wider = "test" in self.line and self.arguments == earlier.arguments[: len(self.arguments)]
        return self.arguments == earlier.arguments or is_wider
