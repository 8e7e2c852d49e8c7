"""What git remembers of a name that leads nowhere: when it went, and what it became."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from cairn.checkout.branches import commit_named
from cairn.checkout.git import GitError, ask
from cairn.checkout.rules.manifests import Manifest, Task, read_manifest
from cairn.checkout.rules.names import Name
from cairn.checkout.rules.snapshot import Paths, parents, places
from cairn.checkout.rules.sources import Checkout

# How far back we look, which bounds the time on a large repository.
COMMITS_MAX = 5000
_UNSTAGED_MAX = 200
_DIFF = ("-z", "--relative", "--no-ext-diff", "--no-textconv", "--no-color")
_FATES = ("-M", "--name-status", "--diff-filter=DR")
_LOG = ("log", "--first-parent", "--diff-merges=first-parent", "--no-show-signature", "--format=%x01%h", *_DIFF)

Asked = tuple[str, Name]  # a rule file, and a name in it


class Loss(NamedTuple):
    when: str  # such as "in abc1234"
    became: str | None


def _by_commit(fields: list[str]) -> Iterator[tuple[str, list[str]]]:
    for entry in "\0".join(fields).split("\x01")[1:]:
        commit, *rest = entry.rstrip("\0").split("\0")
        yield commit.strip(), [field.lstrip("\n") for field in rest]


def _fates(fields: list[str]) -> dict[str, str]:
    """Each path's new name, which is empty if it was deleted."""
    rest = iter(fields)
    return {next(rest): next(rest) if status.startswith("R") else "" for status in rest}


def _moved(path: str, fates: Mapping[str, str]) -> str | None:
    """A folder went where most of its files did."""
    inside = {old.removeprefix(path): new for old, new in fates.items() if old.startswith(f"{path}/")}
    folders = Counter(new.removesuffix(rest) for rest, new in inside.items() if new.endswith(rest))
    return fates.get(path) or next((folder for folder, count in folders.items() if count * 2 > len(inside)), None)


def renamed_task(old: Task, before: Manifest, after: Manifest) -> str | None:
    added = (name for name, task in after.tasks.items() if task.body == old.body and name not in before.tasks)
    return next(added, None) if old.body else None


class History:
    def __init__(self, checkout: Checkout, head: str) -> None:
        self._checkout, self._head = checkout, head
        self._since: dict[str, dict[str, str]] = {}

    @cached_property
    def _range(self) -> str:
        # `log -n` counts the commits that it shows, not those that it reads.
        oldest = commit_named(self._checkout.root, f"{self._head}~{COMMITS_MAX}")
        return f"{oldest}..{self._head}" if oldest else self._head

    def _compared(self, *arguments: str) -> list[str]:
        """For what reads old contents. A partial clone lacks them, and so knows as little as a shallow one."""
        try:
            return self._checkout.git(*arguments)
        except GitError:
            if ask(self._checkout.root, "config", "--get-regexp", r"^remote\..*\.promisor$"):
                return []
            raise

    def _fates_since(self, commit: str) -> dict[str, str]:
        git = self._checkout.git
        fates = _fates(self._compared("diff", *_DIFF, *_FATES, commit, "--"))
        # Git sees a rename only once it is staged.
        new = git("ls-files", "-z", "--others", "--exclude-standard")[:_UNSTAGED_MAX]
        deleted = [path for path, fate in fates.items() if new and not fate][:_UNSTAGED_MAX]
        old = self._checkout.texts((commit, path) for path in deleted)
        texts = {self._checkout.tree.read(path): path for path in new} if old else {}
        return fates | {path: texts[text] for (_, path), text in old.items() if text and text in texts}

    def moved_since(self, commit: str, path: str) -> str | None:
        if commit not in self._since:
            self._since[commit] = self._fates_since(commit)
        return _moved(path, self._since[commit])

    def losses(self, asked: Sequence[Asked]) -> dict[Asked, Loss]:
        paths = [each for each in asked if each[1].kind == "path"]
        tasks = [each for each in asked if each[1].kind != "path"]
        return (self._paths(paths) if paths else {}) | (self._tasks(tasks) if tasks else {})

    def _paths(self, asked: Sequence[Asked]) -> dict[Asked, Loss]:
        git, tree = self._checkout.git, self._checkout.tree
        last: dict[str, str] = {}
        for commit, files in _by_commit(
            git(*_LOG, "--no-renames", "--name-only", "--diff-filter=D", self._range, "--")
        ):
            for path in files:
                if path not in last:
                    last |= {each: commit for each in (path, *parents(path)) if each not in last}
        deleted, order = Paths(last), {commit: rank for rank, commit in enumerate(dict.fromkeys(last.values()))}
        was, vague = {}, set()
        for file, name in asked:
            near = [path for path in places(file, name.folder, name.name) if path in last and path not in tree]
            near = [] if name.is_bare else near
            if found := near or [path for path in deleted.ending_in(name.name) if path not in tree]:
                was[file, name] = min(found, key=lambda path: order[last[path]])
                if not near:
                    vague.add((file, name))
        # Some file of a common name was deleted once. It is the one meant only if the rule spoke of it by then.
        then = self._checkout.texts((f"{last[was[each]]}^", file) for each in vague for file in _former(each[0]))
        for each in vague:
            if not any(each[1].written in then.get((f"{last[was[each]]}^", file), "") for file in _former(each[0])):
                del was[each]
        commits = {last[path] for path in was.values()}
        shown = self._compared(*_LOG, "--no-walk", *_FATES, *commits, "--") if commits else []
        renames = {commit: _fates(fields) for commit, fields in _by_commit(shown)}
        return {each: Loss(f"in {last[path]}", _moved(path, renames.get(last[path], {}))) for each, path in was.items()}

    def _tasks(self, asked: Sequence[Asked]) -> dict[Asked, Loss]:
        tree = self._checkout.tree
        sources = {}
        for each in asked:
            near = tree.manifests_for(*each)[0]
            sources[each] = {*near, *(task.path for path in near for task in tree.manifest(path).tasks.values())}
        files = {path for paths in sources.values() for path in paths}
        names = "|".join({name.name.replace(".", r"\.") for _, name in asked})
        defines = f'"({names})" *:|^@?({names})[ :]'
        changes = list(
            _by_commit(self._compared(*_LOG, "--name-only", f"-G{defines}", self._range, "--", *files) if files else [])
        )
        texts = self._checkout.texts(
            (at, path) for commit, paths in changes for at in (commit, f"{commit}^") for path in paths
        )
        losses: dict[Asked, Loss] = {}
        for commit, paths in changes:
            for path in paths:
                before, after = (_alone(path, texts.get((at, path))) for at in (f"{commit}^", commit))
                for each in asked:
                    if (
                        path in sources[each]
                        and (task := before.tasks.get(each[1].name))
                        and each[1].name not in after.tasks
                    ):
                        losses.setdefault(each, Loss(f"in {commit}", renamed_task(task, before, after)))
        return losses


def _alone(path: str, text: str | None) -> Manifest:
    return read_manifest(path, lambda part: text if part == path else None)


def _former(file: str) -> set[str]:
    """Teams move their rules from one of these names to the other."""
    return {file, *(posixpath.join(posixpath.dirname(file), name) for name in ("CLAUDE.md", "AGENTS.md"))}
