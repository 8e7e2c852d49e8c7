"""The client's share of evidence: captures for a write, and verdicts for a read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cairn.checkout.evidence.outcome import Outcome
from cairn.checkout.evidence.tree import Tree
from cairn.contract.errors import CairnError
from cairn.contract.limits import VERDICTS_MAX

if TYPE_CHECKING:
    from cairn.contract.checking import Citation
    from cairn.contract.envelope import Verdict
    from cairn.contract.evidence import Evidence

_NAMED_MAX = 5


def _is_text(*values: object) -> bool:
    """JSON can hold half of a surrogate pair, which cannot be encoded."""
    return all(isinstance(each, str) and each.encode(errors="replace").decode() == each for each in values)


def _is_well_formed(cited: Mapping[str, Any]) -> bool:
    lines, quote = cited.get("lines") or [1, 1], cited.get("quote") or ""
    is_range = isinstance(lines, list | tuple) and len(lines) == 2 and all(type(each) is int for each in lines)
    return bool(cited.get("path")) and _is_text(cited["path"], quote) and is_range and 0 < lines[0] <= lines[1]


def capture(root: Path, evidence: Iterable[Any]) -> tuple[list[Evidence], list[str]]:
    """For `context.captured`, and notices. What is malformed is left for the server to refuse."""
    tree, captured, notices = Tree(root), [], []
    for cited in evidence:
        if _is_well_formed(cited) and not cited.get("captured"):
            written: Any = {name: cited[name] for name in ("path", "quote", "lines") if cited.get(name)}
            try:
                captured.append(written | {"captured": tree.capture(written)})
            except CairnError as error:
                notices.append(f"The evidence was stored as given, but not captured. {error}")
    return captured, list(dict.fromkeys(notices))


def _named(ids: Iterable[str]) -> str:
    names = list(dict.fromkeys(ids))
    return ", ".join(names[:_NAMED_MAX]) + (f" and {len(names) - _NAMED_MAX:,} more" if len(names) > _NAMED_MAX else "")


class Checking:
    """For one answer, over as many rounds as it takes."""

    def __init__(self, root: Path, origins: Sequence[str | None]) -> None:
        self._tree, self._origins = Tree(root), origins
        self._outcomes: dict[tuple[str, int], Outcome] = {}

    def outcome(self, citation: Citation) -> Outcome | None:
        """None if it belongs to another checkout."""
        return self._outcomes.get((citation["factId"], citation["index"]))

    def learns_from(self, citations: Sequence[Citation]) -> bool:
        """Check those that are new. Returns whether the answer that they came with would now differ."""
        new = [each for each in citations if each["project"] in self._origins and not self.outcome(each)]
        differs = False
        for citation, outcome in zip(new, self._tree.check(new) if new else (), strict=True):
            self._outcomes[citation["factId"], citation["index"]] = outcome
            # A predecessor's evidence has mostly gone, and matters only if its successor's has too.
            fails = outcome.status in ("changed", "missing") and "standsFor" not in citation
            differs |= fails or citation.get("recorded", False)
        return differs

    def verdicts(self, most: int | None = VERDICTS_MAX) -> list[Verdict]:
        found: list[Verdict] = []
        for (name, index), outcome in self._outcomes.items():
            if outcome.status != "unknown":
                found.append({"factId": name, "index": index, "status": outcome.status})
                if outcome.status != "holds":
                    found[-1]["elsewhere"] = outcome.is_elsewhere
                    found[-1].update({"message": outcome.message} if outcome.message else {})
        return sorted(found, key=lambda verdict: verdict["status"] == "holds")[:most]

    def notices(self, citations: Sequence[Citation]) -> list[str]:
        """On the evidence that has no verdict."""
        causes: dict[str, list[str]] = {}
        for citation in (each for each in citations if "standsFor" not in each):
            if (outcome := self.outcome(citation)) is None:
                origin = citation["project"]
                place = origin if origin and not origin.startswith("folder:") else "another folder"
                causes.setdefault(f"It is in {place}, and this is not its checkout.", []).append(citation["factId"])
            elif outcome.status == "unknown":
                causes.setdefault(outcome.message, []).append(citation["factId"])
        said = [f"The evidence of {_named(ids)} was not checked. {cause}" for cause, ids in causes.items()]
        return said if len(said) <= _NAMED_MAX else [*said[:_NAMED_MAX], "More evidence was not checked."]
