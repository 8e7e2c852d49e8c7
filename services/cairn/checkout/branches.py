"""Which branch a checkout is on, and what was true where it left another."""

from __future__ import annotations

import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.evidence.outcome import Outcome
from cairn.checkout.evidence.tree import Tree
from cairn.checkout.git import GitError, ask, git, is_commit_id
from cairn.contract.errors import CairnError

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence

_DELETED_MAX = 50


def commit_named(root: Path, name: str) -> str | None:
    return ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def default_branch(root: Path) -> str | None:
    """The remote's; else `main`, `master` or `trunk`; else the only one."""
    if named := ask(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return named.removeprefix("refs/remotes/origin/")
    refs = (ask(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin") or "").splitlines()
    names = {ref.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/") for ref in refs}
    usual = [name for name in ("main", "master", "trunk") if name in names]
    # A CI clone of any branch has only that one.
    is_alone = len(names) == 1 and not ask(root, "remote")
    return usual[0] if usual else names.pop() if is_alone else None


def is_on_default_branch(root: Path) -> bool:
    """A detached head is, at that branch's tip."""
    if (default := default_branch(root)) is None:
        return False
    if branch := ask(root, "symbolic-ref", "--quiet", "HEAD"):
        return branch == f"refs/heads/{default}"
    tip = commit_named(root, f"refs/remotes/origin/{default}") or commit_named(root, f"refs/heads/{default}")
    return tip == commit_named(root, "HEAD")


def recordable_commit(root: Path) -> str:
    """Everyone without a checkout will be given these verdicts, so they must be those of the default branch."""
    if not (root / ".git").exists() or not (head := commit_named(root, "HEAD")):
        raise CairnError(f"--record needs a commit of the default branch, and {root} has none.")
    if not is_on_default_branch(root):
        default = default_branch(root)
        cause = (
            f"which is {default}" if default else "which is not known here; `git remote set-head origin NAME` names it"
        )
        raise CairnError(f"--record works only on the default branch, {cause}.")
    if git(root, "status", "--porcelain", "--untracked-files=no"):
        raise CairnError("--record needs a tree with no uncommitted changes. Commit or stash them.")
    return head


def base_named(root: Path, name: str | None) -> Base | None:
    """None for no name; and for `HEAD` before the first commit, as a pre-commit hook meets it: then all is new."""
    if name is None or (name == "HEAD" and (root / ".git").exists() and not commit_named(root, name)):
        return None
    return Base(root, name)


class Base:
    """The commit at which this branch left another."""

    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        if not (root / ".git").exists():
            raise CairnError(f"--diff needs git, and {root} is not a repository.")
        if not (named := commit_named(root, name)):
            raise CairnError(f"--diff: {name!r} is not a commit in this clone. In CI, fetch it first.")
        if not (fork := ask(root, "merge-base", named, "HEAD")):
            raise CairnError(f"--diff: {name!r} shares no history with HEAD. If this clone is shallow, fetch more.")
        self.commit = fork

    @cached_property
    def _deleted(self) -> list[str]:
        names = git(self._root, "diff", "--name-only", "-z", "--no-renames", "--diff-filter=D", self.commit, "--")
        return [os.fsdecode(name) for name in names.split(b"\0") if name][:_DELETED_MAX]

    def _held_in(self, path: str, cited: Evidence) -> bool:
        cites_text = "quote" in cited or "lines" in cited
        try:
            data = git(self._root, "cat-file", "blob" if cites_text else "-t", f"{self.commit}:./{path}")
        except GitError as error:
            if error.status is None:
                raise
            return False
        with tempfile.TemporaryDirectory() as folder:
            # The suffix says what a comment is.
            (copy := Path(folder, f"then{Path(path).suffix}")).write_bytes(data)
            return Tree(Path(folder)).check([{**cited, "path": copy.name}])[0].status == "holds"

    def _was_cited_since(self, cited: Evidence) -> bool:
        captured = cited.get("captured", {})
        commit = captured.get("commit", "")
        # An edit on top of the base is newer than the base.
        if commit == self.commit:
            return captured.get("isUncommitted", False)
        if not (is_commit_id(commit) and commit_named(self._root, commit)):
            return False
        ours, theirs = (ask(self._root, "merge-base", "--is-ancestor", commit, each) for each in ("HEAD", self.commit))
        return ours is not None and theirs is None

    def is_broken_since(self, cited: Evidence, outcome: Outcome) -> bool:
        """For evidence that fails now. Its file may have had another name by then, and be deleted since."""
        is_lost = outcome.status == "missing" and ("quote" in cited or "lines" in cited)
        paths = dict.fromkeys([cited["path"], outcome.path, *(self._deleted if is_lost else ())])
        return any(self._held_in(path, cited) for path in paths) or self._was_cited_since(cited)
