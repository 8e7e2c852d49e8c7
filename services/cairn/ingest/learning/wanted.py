"""All that a working tree says, under the names that the store has for it."""

from __future__ import annotations

import hashlib
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cairn.checkout.rules.files import Rule, read_rules
from cairn.contract import limits
from cairn.contract.names import RULE_PREFIX
from cairn.contract.secrets import REDACTED, redact
from cairn.ingest.cleaning import Unfit, cut, identifier, one_line, printable
from cairn.ingest.learning.clues import Claim
from cairn.ingest.learning.deriving import derive
from cairn.ingest.learning.reading import Files

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence

# Rules are put in front of agents, whose context is finite.
RULES_MAX = 300
RULE_CHARS_MAX = 2000


class Slot(NamedTuple):
    entity: str
    attribute: str

    @property
    def is_rule(self) -> bool:
        return self.attribute.startswith(RULE_PREFIX)


@dataclass
class Wanted:
    claims: dict[Slot, Claim] = field(default_factory=dict)
    # Rules that name something that is gone.
    broken: set[Slot] = field(default_factory=set)
    # Each begins with the path of a file or folder that could not be read.
    problems: list[str] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)

    def is_unread(self, path: str) -> bool:
        return any(place in (".", path) or path.startswith(f"{place}/") for place in self.unread)

    def add(self, slot: Slot, claim: Claim) -> None:
        try:
            for name in (*slot, *(cited["path"] for cited in claim.evidence)):
                if one_line(identifier(name)) != name or len(name) > limits.NAME_CHARS_MAX:
                    raise Unfit(f"Its name is not one line of at most {limits.NAME_CHARS_MAX} characters.")
        except Unfit as error:
            self.problems.append(f"{cut(redact(printable(claim.evidence[0]['path'])), 200)}: {error}")
            return
        value = cut(redact(printable(claim.value)), RULE_CHARS_MAX)
        self.claims.setdefault(slot, Claim(value, list(map(_fit, claim.evidence[: limits.EVIDENCE_MAX]))))


def normal(text: str) -> str:
    """Reflowing a text does not change it."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _fit(cited: Evidence) -> Evidence:
    """A quote must still be found in its file, so one that holds a credential is narrowed, not redacted."""
    quote = cited.get("quote", "")
    if (part := max(redact(quote).split(REDACTED), key=len)) == quote:
        return cited
    if not part.strip() or redact(part) != part:
        return {"path": cited["path"], "byName": True}
    narrowed: Evidence = {"path": cited["path"], "quote": part.strip()}
    if "lines" in cited:
        first = cited["lines"][0] + quote[: max(quote.find(part.strip()), 0)].count("\n")
        narrowed["lines"] = [first, first + part.strip().count("\n")]
    return narrowed


def _attribute(rule: Rule) -> str:
    # Of the redacted text, or it could be used to test guesses at a credential.
    digest = hashlib.sha256(normal(redact(printable(rule.text))).encode()).hexdigest()
    return unicodedata.normalize("NFC", f"{RULE_PREFIX}{rule.path}.{digest[:8]}")


def _add_rules(wanted: Wanted, root: Path, entity: str) -> None:
    rules = read_rules(root)
    wanted.problems += rules.problems
    wanted.unread.update(problem.partition(": ")[0] for problem in rules.problems)
    # The root's files first, in case there are too many.
    for rule in sorted(rules.rules, key=lambda rule: rule.path.count("/")):
        slot = Slot(entity, _attribute(rule))
        wanted.add(slot, Claim(f"{rule.heading}: {rule.text}" if rule.heading else rule.text, rule.evidence))
        first, last = rule.evidence[0].get("lines", [0, 0])
        if any(broken.path == rule.path and first <= broken.line <= last for broken in rules.broken):
            wanted.broken.add(slot)


def wanted_in(root: Path, entity: str) -> Wanted:
    wanted, files = Wanted(), Files(root)
    for (folder, attribute), claim in derive(files).items():
        wanted.add(Slot(unicodedata.normalize("NFC", f"{entity}/{folder}".rstrip("/")), attribute), claim)
    wanted.unread.update(files.unread)
    wanted.problems += (f"{path}: {cause}" for path, cause in files.unread.items())
    _add_rules(wanted, root, entity)
    wanted.problems = list(dict.fromkeys(wanted.problems))
    return wanted
