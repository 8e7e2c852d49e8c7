"""Decide what becomes of each slot, from what the tree says and what the store holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cairn.checkout.connection import CheckoutClient
from cairn.checkout.evidence.outcome import Outcome
from cairn.checkout.evidence.tree import Tree
from cairn.client.bulk import pages
from cairn.contract.names import LEARN_COMMAND
from cairn.ingest.learning.branches import Branches
from cairn.ingest.learning.clues import Claim
from cairn.ingest.learning.wanted import RULES_MAX, Slot, Wanted, normal

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence
    from cairn.contract.facts import Observed
    from cairn.contract.stored import Fact

PROVENANCE: Observed = {"kind": "observed", "command": LEARN_COMMAND}

Action = Literal["added", "superseded", "confirmed", "ended", "unchanged", "differs", "deferred", "kept", "omitted"]


class Change(NamedTuple):
    action: Action
    slot: Slot
    claim: Claim | None
    # The fact that is there.
    held: Fact | None = None


def text_of(fact: Fact) -> str:
    value: dict[str, Any] = dict(fact["value"])
    return " ".join(str(part) for name, part in value.items() if name != "kind")


def says(fact: Fact, claim: Claim) -> bool:
    return normal(text_of(fact)) == normal(claim.value)


def _fails(outcomes: list[Outcome]) -> bool:
    return any(outcome.status in ("changed", "missing") for outcome in outcomes)


class Planner:
    def __init__(self, client: CheckoutClient, entity: str, wanted: Wanted) -> None:
        self._client, self._entity, self._wanted = client, entity, wanted
        self._tree = Tree(client.root)
        self._held: dict[Slot, list[Fact]] = defaultdict(list)
        # As last confirmed, which the fact itself does not show.
        self._evidence: dict[str, dict[int, Evidence]] = defaultdict(dict)
        self._retracted: dict[str, list[Fact]] = {}
        for page in self._pages({"kind": "recall", "query": {"kind": "prefix", "entity": entity}}):
            for fact in (belief["current"] for belief in page["beliefs"]):
                if f"{fact['entity']}/".startswith(f"{entity}/"):
                    self._held[Slot(fact["entity"], fact["attribute"])].append(fact)
            for citation in page["toCheck"]:
                self._evidence[citation["factId"]][citation["index"]] = citation

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self._client.root)

    def _pages(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Unchecked: a checked answer may put a predecessor in the place of the live fact."""
        return pages(self._client.unchecked, request)

    def _is_own(self, fact: Fact) -> bool:
        return PROVENANCE.items() <= fact["provenance"].items() and fact["project"] == self._client.project

    def _cited(self, fact: Fact) -> list[Evidence]:
        return list(self._evidence[fact["id"]].values()) or fact["evidence"]

    def _is_unread(self, fact: Fact) -> bool:
        return any(self._wanted.is_unread(cited["path"]) for cited in self._cited(fact))

    def _retraction(self, slot: Slot, claim: Claim) -> Fact | None:
        """Whoever retracted a fact has said that the files mislead."""
        if slot.entity not in self._retracted:
            history = self._pages({"kind": "history", "entity": slot.entity})
            entries = (entry for page in history for entry in page["entries"])
            self._retracted[slot.entity] = [entry["fact"] for entry in entries if entry["status"] == "retracted"]
        own = (fact for fact in self._retracted[slot.entity] if self._is_own(fact))
        return next((fact for fact in own if fact["attribute"] == slot.attribute and says(fact, claim)), None)

    def _is_given_here(self, slot: Slot, claim: Claim) -> bool:
        answer = self._client.recall({"kind": "exact", "entity": slot.entity, "attribute": slot.attribute})
        return any(says(each["current"], claim) and each["freshness"] == "fresh" for each in answer["beliefs"])

    def _revision(self, slot: Slot, claim: Claim, fact: Fact) -> Action:
        if self._is_unread(fact):
            return "kept"
        outcomes, is_same = self._tree.check(self._cited(fact)), says(fact, claim)
        if is_same and not _fails(outcomes):
            return "unchanged"
        # New evidence would leave out what is gone, and so hide that the rule is out of date. Nor is it worth
        # storing if it fails too.
        if is_same and (slot in self._wanted.broken or _fails(self._tree.check(claim.evidence))):
            return "kept"
        # The fact is another branch's, and takes over when that is merged.
        is_elsewhere = any(outcome.is_elsewhere for outcome in outcomes)
        if is_elsewhere and self._is_given_here(slot, claim):
            return "unchanged"
        # Confirming replaces the evidence for every branch, where a successor leaves its predecessor to the others.
        if self._branches.is_only_here(claim.evidence):
            return "superseded"
        if is_same and not is_elsewhere:
            return "confirmed"
        return "superseded" if self._branches.is_on_default else "deferred"

    def _for_claim(self, slot: Slot, claim: Claim) -> Change:
        held = self._held.get(slot, [])
        if others := [fact for fact in held if not self._is_own(fact)]:
            agreeing = next((fact for fact in others if says(fact, claim)), None)
            return Change("unchanged" if agreeing else "differs", slot, claim, agreeing or others[-1])
        if not any(says(fact, claim) for fact in held) and (retracted := self._retraction(slot, claim)):
            return Change("kept", slot, claim, retracted)
        return (
            Change(self._revision(slot, claim, held[-1]), slot, claim, held[-1])
            if held
            else Change("added", slot, claim)
        )

    def _for_gone(self, slot: Slot, fact: Fact) -> Action:
        outcomes = self._tree.check(self._cited(fact))
        # Evidence that holds may have lost its meaning only because a file beside it is unreadable.
        is_in_doubt = self._is_unread(fact) or (self._wanted.unread and not _fails(outcomes) and not slot.is_rule)
        if is_in_doubt or any(outcome.is_elsewhere or outcome.status == "unknown" for outcome in outcomes):
            return "kept"
        return "ended" if self._branches.is_on_default else "deferred"

    def changes(self) -> Iterator[Change]:
        claims = self._wanted.claims
        # Those that are stored keep their places, so that a new rule never pushes out an old one.
        room = RULES_MAX - sum(slot.is_rule and slot in self._held for slot in claims)
        for slot, claim in claims.items():
            change = self._for_claim(slot, claim)
            if slot.is_rule and change.action == "added" and (room := room - 1) < 0:
                change = change._replace(action="omitted")
            yield change
        for slot, facts in self._held.items():
            for fact in facts:
                if slot not in claims and self._is_own(fact):
                    yield Change(self._for_gone(slot, fact), slot, None, fact)
