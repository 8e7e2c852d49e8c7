"""Which names that lead nowhere are worth a finding, and what to say of each."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from cairn.checkout.branches import commit_named
from cairn.checkout.rules.blocks import read_blocks
from cairn.checkout.rules.history import Asked, History, Loss, renamed_task
from cairn.checkout.rules.manifests import Task
from cairn.checkout.rules.mentions import Mention, mentions
from cairn.checkout.rules.snapshot import Found, Snapshot, parents, places
from cairn.checkout.rules.sources import Checkout, rule_files
from cairn.contract.errors import CairnError

# Rules in such a folder are shipped to other projects, and speak of those.
_SHIPPED = re.compile(r"(?:^|/)[\w.-]*(?:templates?|examples?|assets|samples?|skills|scaffold\w*|starters?|docs)/")
_BUILT = re.compile(
    r"(?:^|/)(?:node_modules|dist|build|target|out|bin|coverage|tmp|\.?venv|\.git|\.env[\w.]*)(?:/|$)|\.local\b"
)
_UNCOMMITTED = "in the working tree"
_TASKS = {"npm": "script", "make": "make target", "just": "just recipe"}

Doubt = tuple[str, Mention]  # a rule file, and a name in it that is not where it says


class Judge:
    def __init__(self, checkout: Checkout, base: str | None, files: Sequence[str]) -> None:
        self._checkout, self._tree, self._files = checkout, checkout.tree, files
        self._head = commit_named(checkout.root, "HEAD") if checkout.has_git else None
        self._history = History(checkout, self._head) if self._head else None
        self._base = commit_named(checkout.root, base) if base is not None and checkout.has_git else None
        if base is not None and self._base is None:
            cause = "git knows no such commit; a shallow clone may need to fetch it"
            raise CairnError(
                f"Cannot compare with {base!r}: {cause if checkout.has_git else 'this folder has no git'}."
            )

    @cached_property
    def _earlier(self) -> dict[str, Snapshot]:
        commits = dict.fromkeys(filter(None, (self._head, self._base)))
        return {commit: self._checkout.at(commit, self._files) for commit in commits}

    @cached_property
    def _named_at_base(self) -> set[Asked]:
        if not self._base:
            return set()
        then = self._earlier[self._base]
        texts = {file: then.read(file) or "" for file in {*self._files, *rule_files(then.files)}}
        named = {(file, m.name) for file, text in texts.items() for block in read_blocks(text) for m in mentions(block)}
        # Rules that move to a file of another name are not newly written.
        moved = {(_home(file), name) for file, name in named}
        return moved | {("*", name) for file, name in named if file not in self._tree.files}

    def findings(self, doubts: Sequence[Doubt]) -> Iterator[tuple[Doubt, str]]:
        held: dict[Asked, Loss] = {}
        open_doubts = []
        for file, mention in doubts:
            asked, now = (file, mention.name), self._tree.find(file, mention.name)
            if witness := self._held(file, mention, now):
                held[asked] = self._loss(*witness)
            elif now or self._named_at_base & {(_home(file), mention.name), ("*", mention.name)}:
                continue
            open_doubts.append((file, mention))
        excused = self._excused({(file, mention.name) for file, mention in open_doubts})
        unknown = {(file, mention.name) for file, mention in open_doubts} - excused
        unknown -= {asked for asked, loss in held.items() if loss.when == _UNCOMMITTED}
        losses = self._history.losses(list(unknown)) if self._history else {}
        for file, mention in open_doubts:
            asked = (file, mention.name)
            loss = losses.get(asked) or held.get(asked)
            if asked not in excused and (loss or self._is_sure(file, mention)):
                yield (file, mention), self._message(asked, loss)

    def _held(self, file: str, mention: Mention, now: Found | None) -> tuple[str, Found] | None:
        """The commit, of HEAD and the base, at which the name led somewhere that it no longer does."""
        name = mention.name
        if now and (now.exact or name.is_bare):
            return None
        for commit, then in self._earlier.items():
            found = then.find(file, name)
            if not found or then.is_lost(file, name):
                continue
            # A namesake elsewhere does not stand in for it, unless the line was rewritten and may mean that one.
            if not now or (found.exact and self._line(file, mention) in (then.read(file) or "").split("\n")):
                return commit, found
        return None

    def _line(self, file: str, mention: Mention) -> str:
        return (self._tree.read(file) or "").split("\n")[mention.line - 1]

    def _loss(self, commit: str, found: Found) -> Loss:
        when, target = _UNCOMMITTED if commit == self._head else f"since {commit[:7]}", found.target
        if isinstance(target, Task):
            before, after = (tree.manifest(target.path) for tree in (self._earlier[commit], self._tree))
            return Loss(when, renamed_task(target, before, after))
        return Loss(when, self._history.moved_since(commit, target) if target and self._history else None)

    def _excused(self, asked: set[Asked]) -> set[Asked]:
        """Paths that git does not list, and would not: ignored files and empty folders."""
        near = {(file, name): places(file, name.folder, name.name) for file, name in asked if name.kind == "path"}
        every = {path for paths in near.values() for path in paths}
        unlisted = self._checkout.ignored(every)
        unlisted |= {path for path in every if os.path.lexists(self._checkout.root / path)}
        return {each for each, paths in near.items() if not unlisted.isdisjoint(paths)}

    def _is_sure(self, file: str, mention: Mention) -> bool:
        """With no word from git that it was ever there."""
        name = mention.name
        if mention.loose or _SHIPPED.search(file):
            return False
        if name.kind != "path":
            near, others = self._tree.manifests_for(file, name)
            return (
                name.sure and bool(near) and not any(self._tree.manifest(path).may_have(name.name) for path in others)
            )
        near = places(file, name.folder, name.name)
        if _BUILT.search(name.name) or not near or not (suffix := posixpath.splitext(name.name)[1]):
            return False
        if name.sure:
            return not name.name.startswith("../") or any(parents(path)[0] in self._tree.folders for path in near)
        # Its folder is here, with others of its type.
        folders = {parents(path)[0] for path in near} if "/" in name.name.removeprefix("./") else set()
        return any(path.endswith(suffix) and posixpath.dirname(path) in folders for path in self._tree.files if folders)

    def _message(self, asked: Asked, loss: Loss | None) -> str:
        name = asked[1]
        subject = (
            f"`{name.written}`" if name.kind == "path" else f"`{name.written}`: the {_TASKS[name.kind]} `{name.name}`"
        )
        if loss is None:
            return f"{subject} does not exist" if name.kind == "path" else f"{subject} is not defined"
        if not loss.became:
            return f"{subject} was {'deleted' if name.kind == 'path' else 'removed'} {loss.when}"
        is_there = self._tree.find(asked[0], name._replace(name=loss.became))
        return f"{subject} was renamed to {loss.became} {loss.when}{'' if is_there else ', which is gone too'}"


def _home(file: str) -> str:
    return posixpath.dirname(re.sub(r"\.(?:cursor/rules|claude)/.*", "", file))
