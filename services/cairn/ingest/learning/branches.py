"""What a checkout may say about the default branch."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.branches import commit_named, default_branch, is_on_default_branch
from cairn.checkout.git import GitError, git

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence


class Branches:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._texts: dict[str, str | None] = {}
        # A folder with no git has one line of history.
        self.is_on_default = not (root / ".git").exists() or is_on_default_branch(root)
        name = None if self.is_on_default else default_branch(root)
        refs = [f"refs/heads/{name}", f"refs/remotes/origin/{name}"] if name else []
        self._default = next((ref for ref in refs if commit_named(root, ref)), None)

    def _text(self, path: str) -> str | None:
        if path not in self._texts:
            try:
                data = git(self._root, "cat-file", "blob", f"{self._default}:{path}")
                self._texts[path] = re.sub(r"\s+", "", data.decode(errors="replace"))
            except GitError:
                self._texts[path] = None
        return self._texts[path]

    def is_only_here(self, evidence: list[Evidence]) -> bool:
        """Whether the default branch lacks some of it, and so would be given the fact's predecessor."""
        if not self._default:
            return False
        for cited in evidence:
            text = self._text(cited["path"])
            if text is None or re.sub(r"\s+", "", cited.get("quote", "")) not in text:
                return True
        return False
