"""The rules of a working tree, and the lines among them that name something that is gone."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cairn.checkout.rules.blocks import Block, read_blocks
from cairn.checkout.rules.manifests import Task
from cairn.checkout.rules.mentions import mentions
from cairn.checkout.rules.sources import Checkout, rule_files
from cairn.checkout.rules.verdicts import Doubt, Judge
from cairn.contract import limits
from cairn.contract.errors import CairnError

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence


class Rule(NamedTuple):
    path: str  # of its file
    heading: str
    text: str
    # Its own lines first, then each path, script and command that it names and that is there.
    evidence: list["Evidence"]


class Broken(NamedTuple):
    path: str
    line: int
    named: str  # the path or command, as the line has it
    message: str  # with the correction, where git knows one


class Rules(NamedTuple):
    rules: list[Rule]
    broken: list[Broken]
    # Files that could not be read, each with its cause.
    problems: list[str]


def _texts(checkout: Checkout, problems: list[str]) -> dict[str, str]:
    """By real path, so that a symlink to another rule file counts once."""
    texts = {}
    for path in rule_files(checkout.tree.files):
        try:
            texts[checkout.real(path) or path] = checkout.text(path)
        except CairnError as error:
            problems.append(str(error))
    return texts


def _parts(block: Block) -> Iterator[Block]:
    """Halved until each can be quoted. A single line that is longer is cut by `_rule`."""
    if len("\n".join(block.lines).encode()) <= limits.FACT_TEXT_BYTES_MAX or len(block.lines) == 1:
        yield block
    else:
        half = len(block.lines) // 2
        yield from _parts(replace(block, lines=block.lines[:half]))
        yield from _parts(replace(block, first=block.first + half, lines=block.lines[half:]))


def _fitted(text: str) -> str:
    return text.encode()[: limits.FACT_TEXT_BYTES_MAX].decode(errors="ignore")


def _cited(target: str | Task) -> "Evidence":
    if isinstance(target, str):
        return {"path": target, "byName": True}
    return {"path": target.path, "quote": target.quote, "lines": [target.line, target.line]}


def _rule(path: str, block: Block, targets: list[tuple[int, str | Task]]) -> Rule:
    last = block.first + len(block.lines) - 1
    own: Evidence = {"path": path, "quote": _fitted("\n".join(block.lines)), "lines": [block.first, last]}
    named = dict.fromkeys(target for line, target in targets if block.first <= line <= last and target != path)
    return Rule(path, block.heading, _fitted(block.text), [own, *map(_cited, named)][: limits.EVIDENCE_MAX])


def read_rules(root: Path, base: str | None = None) -> Rules:
    """With a `base` commit, `broken` has only what was not broken there already."""
    checkout, result = Checkout(root), Rules([], [], [])
    texts = _texts(checkout, result.problems)
    judge = Judge(checkout, base, list(texts))
    doubts: list[Doubt] = []
    for path, text in texts.items():
        for block in read_blocks(text):
            targets = []
            for mention in mentions(block):
                found = checkout.tree.find(path, mention.name)
                if found and found.target and (isinstance(found.target, Task) or checkout.real(found.target)):
                    targets.append((mention.line, found.target))
                if not found or not found.exact:
                    doubts.append((path, mention))
            if not block.is_heading:
                result.rules.extend(_rule(path, part, targets) for part in _parts(block) if part.text)
    broken = (Broken(path, each.line, each.name.written, message) for (path, each), message in judge.findings(doubts))
    result.broken.extend(dict.fromkeys(broken))
    return result
