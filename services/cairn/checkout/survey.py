"""Everything that a working tree makes untrue: in its rule files, and in the store."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cairn.checkout.branches import Base
from cairn.checkout.checking import Checking
from cairn.checkout.connection import CheckoutClient
from cairn.checkout.evidence.outcome import Outcome
from cairn.client.bulk import pages
from cairn.contract.errors import accepted
from cairn.contract.limits import PAGE_ITEMS_MAX
from cairn.contract.names import is_learnt_rule
from cairn.contract.wording import shortened, statement

if TYPE_CHECKING:
    from cairn.contract.checking import Citation
    from cairn.contract.responses import NoteWithText
    from cairn.contract.stored import Belief, Fact

_SAID_CHARS_MAX = 200


class Failure(NamedTuple):
    citation: Citation
    outcome: Outcome


@dataclass
class Untrue:
    """A fact or a note."""

    id: str
    said: str
    failures: list[Failure]
    # All that it cites, with what became of each.
    cited: list[tuple[Citation, Outcome | None]]
    fact: Fact | None = None
    # The fact that superseded it on another branch.
    successor: str | None = None
    dependants: list[str] = field(default_factory=list)

    @property
    def kind(self) -> Literal["fact", "note"]:
        return "fact" if self.fact else "note"


class Survey:
    def __init__(self, client: CheckoutClient, base: Base | None) -> None:
        self._client, self._base = client, base
        self.checking = Checking(client.root, client.origins)
        self.untrue: list[Untrue] = []
        self.checked = self.elsewhere = 0
        # By the fact or note that each is of, and by the live fact whose predecessors each is of.
        self._cited: dict[str, dict[int, Citation]] = defaultdict(dict)
        self._predecessors: dict[str, list[str]] = defaultdict(list)
        beliefs: list[Belief] = list(self._listed({"kind": "recall", "query": {"kind": "all"}}, "beliefs"))
        notes: list[NoteWithText] = list(self._listed({"kind": "recent", "filter": {"cites": True}}, "notes"))
        facts = [belief["current"] for belief in beliefs]
        # Rules are checked where they are written, which gives the line and needs no store.
        listed = [fact for fact in facts if not is_learnt_rule(fact)]
        for fact in listed:
            self._judge_fact(fact)
        for note in notes:
            self._add(note["id"], note["title"] or note["text"], None)
        self._find_dependants(facts)
        own = (self._cited[each["id"]].values() for each in (*listed, *notes))
        self.notices = self.checking.notices([c for cited in own for c in cited if c["project"] in client.origins])

    def _ask(self, request: Mapping[str, Any]) -> dict[str, Any]:
        return accepted(self._client.unchecked({**request, "context": {"unasked": True}}))

    def _listed(self, request: dict[str, Any], items: str) -> Iterator[Any]:
        for page in pages(self._ask, {**request, "limit": PAGE_ITEMS_MAX}):
            self.checking.learns_from(page["toCheck"])
            for citation in page["toCheck"]:
                self._cited[citation["factId"]][citation["index"]] = citation
                earlier = self._predecessors[citation["standsFor"]] if "standsFor" in citation else None
                if earlier is not None and citation["factId"] not in earlier:
                    earlier.append(citation["factId"])
            yield from page[items]

    def _outcomes(self, name: str) -> list[tuple[Citation, Outcome | None]]:
        return [(citation, self.checking.outcome(citation)) for _, citation in sorted(self._cited[name].items())]

    def _failures(self, name: str) -> list[Failure]:
        found = self._outcomes(name)
        return [
            Failure(each, outcome) for each, outcome in found if outcome and outcome.status in ("changed", "missing")
        ]

    def _is_elsewhere(self, name: str) -> bool:
        return any(failure.outcome.is_elsewhere for failure in self._failures(name))

    def _add(self, name: str, said: str, fact: Fact | None, successor: str | None = None) -> None:
        if self._is_elsewhere(name):
            self.elsewhere += 1
            return
        self.checked += any(outcome and outcome.status != "unknown" for _, outcome in self._outcomes(name))
        failures = [each for each in self._failures(name) if not self._base or self._base.is_broken_since(*each)]
        if failures:
            said = shortened(" ".join(said.split()), _SAID_CHARS_MAX)
            self.untrue.append(Untrue(name, said, failures, self._outcomes(name), fact, successor))

    def _judge_fact(self, fact: Fact) -> None:
        """Where it is another branch's, this branch answers for the nearest predecessor that is not."""
        self._add(fact["id"], statement(fact), fact)
        ours = (name for name in self._predecessors[fact["id"]] if not self._is_elsewhere(name))
        if self._is_elsewhere(fact["id"]) and (name := next(ours, None)):
            earlier = self._ask({"kind": "read", "id": name})["fact"] if self._failures(name) else fact
            self._add(name, statement(earlier), earlier, fact["id"])

    def _find_dependants(self, facts: list[Fact]) -> None:
        below = defaultdict(list)
        for fact in facts:
            for premise in fact["provenance"]["from"] if fact["provenance"]["kind"] == "inferred" else ():
                below[premise].append(fact["id"])
        for untrue in self.untrue:
            found, waiting = set[str](), [untrue.id]
            while waiting:
                new = set(below[waiting.pop()]) - found
                found |= new
                waiting += new
            untrue.dependants = sorted(found - {untrue.id})
