"""What a checkout may say about the default branch."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.git import GitError, git

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence

_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/origin/"
_USUAL = ("main", "master", "trunk")


class Branches:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._texts: dict[str, str | None] = {}
        self._default: str | None = None
        # A folder with no git has one line of history.
        self.is_on_default = not (root / ".git").exists()
        if not self.is_on_default:
            self._find_default()

    def _find_default(self) -> None:
        listed = git(self._root, "for-each-ref", "--format=%(refname) %(symref) %(HEAD)", _LOCAL, _REMOTE)
        refs = {ref: rest for ref, *rest in (os.fsdecode(line).split(" ", 2) for line in listed.splitlines())}
        local = [ref.removeprefix(_LOCAL) for ref in refs if ref.startswith(_LOCAL)]
        named = refs.get(f"{_REMOTE}HEAD", [""])[0].removeprefix(_REMOTE)
        usual = next((name for name in _USUAL if _LOCAL + name in refs or _REMOTE + name in refs), None)
        name = named or usual or (local[0] if len(local) == 1 else "")
        self._default = next((start + name for start in (_LOCAL, _REMOTE) if start + name in refs), None)
        self.is_on_default = not refs or refs.get(_LOCAL + name, ["", ""])[1] == "*"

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
        if self.is_on_default or not self._default:
            return False
        for cited in evidence:
            text = self._text(cited["path"])
            if text is None or re.sub(r"\s+", "", cited.get("quote", "")) not in text:
                return True
        return False
