"""Work out every change to clients' files, then make them. A dry run stops in between."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cairn.client.target import HOME_NAME, is_set
from cairn.contract.limits import MIB, SETTINGS_BYTES_MAX
from cairn.harness.clients import commands, documents, entries, rule
from cairn.harness.clients.catalog import Client, Data, Machine, clients
from cairn.harness.clients.entries import Wanted
from cairn.store.files import replacing

Rewrite = Callable[[str], str]
UNUSABLE = (OSError, ValueError, RecursionError)
# Of each file, beside the last one that has nothing of Cairn's.
_COPIES_KEPT = 10


class _Part(NamedTuple):
    what: str
    path: Path
    add: Rewrite
    remove: Rewrite


@dataclass
class Edit:
    """One file. Bytes are None where it does not exist."""

    path: Path
    old: bytes | None = None
    new: bytes | None = None
    parts: list[_Part] = field(default_factory=list)
    problem: str | None = None
    copy: Path | None = None

    @property
    def is_change(self) -> bool:
        return not self.problem and self.new != self.old

    @property
    def what(self) -> str:
        return " and ".join(dict.fromkeys(part.what for part in self.parts))


def cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)


def _read(path: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        if path.stat().st_size > SETTINGS_BYTES_MAX:
            raise ValueError(f"it is larger than {SETTINGS_BYTES_MAX // MIB} MiB")
        return path.read_bytes()
    return None


def settings(path: Path | None) -> Data:
    return documents.parse(path, documents.decode(_read(path) or b"")[0]) if path else {}


def _rewritten(raw: bytes | None, *rewrites: Rewrite) -> bytes | None:
    text, spelling = documents.decode(raw or b"")
    new = text
    for rewrite in rewrites:
        new = rewrite(new)
    return raw if new == text else spelling.encode(new)


def _has_own_status_line(client: Client, machine: Machine, root: Path) -> bool:
    """One in the project's local settings would hide it."""
    try:
        others = map(settings, (client.file("hooks", machine, None), client.file("shared", machine, root)))
        lines = [config.get(commands.STATUS_LINE) for config in others]
    except UNUSABLE:
        return True
    return any(line and not commands.words_of(line, "status") for line in lines)


def _following_entry(client: Client, wanted: Wanted, machine: Machine) -> Wanted:
    """An entry keeps its variables, and the hooks must then reach that server or store too."""
    kept: Data = {}
    with suppress(*UNUSABLE):
        entry = entries.find(client, settings(client.file("servers", machine, wanted.root))) or {}
        kept = entries.env_of(client, entry)
    env = {name: value for name, value in kept.items() if isinstance(value, str) and is_set(value)} | dict(wanted.env)
    url = env.get("CAIRN_URL", "")
    return replace(wanted, env=env, url=wanted.url or (url if url.startswith("http") else None))


def _parts(client: Client, wanted: Wanted, machine: Machine) -> Iterator[_Part]:
    def in_settings(what: str, path: Path, *changes: Callable[[Data], None]) -> _Part:
        return _Part(what, path, *(partial(documents.changed, path, change=change) for change in changes))

    if path := client.file("servers", machine, wanted.root):
        yield in_settings(
            "server", path, partial(entries.add, client, wanted, machine), partial(entries.remove, client)
        )
    if (path := client.file("hooks", machine, wanted.root)) and (wanted.hooks or has_hooks(client, path)):
        may_add_status = not (wanted.root and _has_own_status_line(client, machine, wanted.root))
        add = partial(commands.add, client, _following_entry(client, wanted, machine), machine, may_add_status)
        yield in_settings("hooks", path, add, partial(commands.remove, client))
    if wanted.rule and (path := client.file("rule", machine, wanted.root)):
        yield _Part("rule", path, partial(rule.add, client, path), partial(rule.remove, client, path))


def has_hooks(client: Client, path: Path | None) -> bool:
    with suppress(*UNUSABLE):
        return any(commands.installed(client, settings(path), event) for event in client.events)
    return False


def has_entry(client: Client, machine: Machine, root: Path | None) -> bool:
    with suppress(*UNUSABLE):
        paths = ((edition, edition.file("servers", machine, root)) for edition in client.editions(machine, root))
        return any(entries.find(edition, settings(path)) is not None for edition, path in paths)
    return False


class Plan:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        # By real path: clients share rule files, and CLAUDE.md is often a link to AGENTS.md.
        self._edits: dict[str, Edit] = {}
        self.of: dict[str, list[Edit]] = {}

    @property
    def edits(self) -> list[Edit]:
        return list(self._edits.values())

    def _change(self, client: Client, part: _Part, rewrite: Rewrite) -> Edit:
        edit = self._edits.setdefault(os.path.realpath(part.path), Edit(part.path))
        try:
            if not edit.parts:
                edit.old = edit.new = _read(part.path)
            edit.new = _rewritten(edit.new, rewrite)
        except UNUSABLE as error:
            edit.problem = cause(error)
        edit.parts.append(part)
        if edit not in self.of[client.name]:
            self.of[client.name].append(edit)
        return edit

    def _parts(self, client: Client, wanted: Wanted) -> list[_Part]:
        editions = client.editions(self._machine, wanted.root)
        return [part for edition in editions for part in _parts(edition, wanted, self._machine)]

    @classmethod
    def installing(cls, chosen: Sequence[tuple[Client, Wanted]], machine: Machine | None = None) -> "Plan":
        plan = cls(machine or Machine())
        for client, wanted in chosen:
            plan.of[client.name] = []
            for edition in client.editions(plan._machine, wanted.root):
                for part in _parts(edition, wanted, plan._machine):
                    # Hooks and a rule are no use to a client that cannot be given the server.
                    if plan._change(client, part, part.add).problem and part.what == "server":
                        break
        return plan

    @classmethod
    def uninstalling(cls, chosen: Sequence[Client], root: Path | None, machine: Machine | None = None) -> "Plan":
        (plan := cls(machine or Machine()))._uninstall(chosen, root)
        return plan

    def notices(self, client: Client) -> Iterator[str]:
        """What the user should know of a client that is being set up."""
        if not (edits := self.of[client.name]):
            yield f"has no settings in a project: cairn install {client.name}"
        if not edits or edits[0].problem:
            return
        config = documents.parse(edits[0].path, documents.decode(edits[0].new or b"")[0])
        yield from entries.notices(client, entries.find(client, config) or {})
        if client.hooks_notice and any(edit.is_change and "hooks" in edit.what for edit in edits):
            yield client.hooks_notice

    def _uninstall(self, chosen: Sequence[Client], root: Path | None) -> None:
        everything = Wanted(root, hooks=True)
        staying = [each for each in clients().values() if each not in chosen and has_entry(each, self._machine, root)]
        needed = {os.path.realpath(part.path) for client in staying for part in self._parts(client, everything)}
        for client in chosen:
            self.of[client.name] = []
            for part in self._parts(client, everything):
                if os.path.realpath(part.path) not in needed:
                    self._change(client, part, part.remove)
        for edit in self.edits:
            if edit.is_change:
                edit.new = self._as_it_was(edit)

    def _as_it_was(self, edit: Edit) -> bytes | None:
        """Removal cannot tell whose an empty section or a last line break is. The copy from before can."""
        adding, removing = [part.add for part in edit.parts], [part.remove for part in edit.parts]
        for _, saved in self._copies_without_cairn(edit):
            with suppress(*UNUSABLE):
                ways = [adding, *([add] for add in adding)]
                if any(_rewritten(saved, *way, *removing) == edit.new for way in ways):
                    return saved
        is_empty = b"".join((edit.new or b"").split()) in (b"", b"{}")
        return None if is_empty and not edit.path.is_symlink() else edit.new

    def _copies(self, edit: Edit) -> Path:
        """Outside the project, where a copy that holds a token could be committed."""
        digest = hashlib.sha256(os.fsencode(os.path.realpath(edit.path))).hexdigest()[:12]
        return self._machine.home / HOME_NAME / "backups" / digest

    def _copies_without_cairn(self, edit: Edit) -> Iterator[tuple[Path, bytes]]:
        """The newest first, each with its bytes."""
        for copy in sorted(self._copies(edit).glob("*"), reverse=True):
            with suppress(*UNUSABLE):
                if _rewritten(saved := copy.read_bytes(), *(part.remove for part in edit.parts)) == saved:
                    yield copy, saved

    def _prune_copies(self, edit: Edit) -> None:
        original, _ = next(self._copies_without_cairn(edit), (None, b""))
        for copy in sorted(self._copies(edit).glob("*"))[:-_COPIES_KEPT]:
            if copy != original:
                copy.unlink(missing_ok=True)

    def _write(self, edit: Edit, mode: int) -> None:
        if _read(edit.path) != edit.old:
            raise ValueError("another program changed it just now")
        if edit.old is not None:
            if not os.access(edit.path, os.W_OK):
                raise ValueError("it is read-only")
            folder = self._copies(edit)
            for each in (folder.parent.parent, folder.parent, folder):
                each.mkdir(mode=0o700, exist_ok=True)
            with replacing(copy := folder / f"{time.time_ns()}-{edit.path.name}") as file:
                file.write(edit.old)
            edit.copy = copy
            self._prune_copies(edit)
        if edit.new is None:
            edit.path.unlink()
            return
        edit.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(edit.path, mode) as file:
            file.write(edit.new)

    def apply(self, root: Path | None) -> None:
        for edit in self.edits:
            try:
                if edit.is_change:
                    # A user's own settings may come to hold a token.
                    self._write(edit, 0o644 if root else 0o600)
            except UNUSABLE as error:
                edit.problem = cause(error)
