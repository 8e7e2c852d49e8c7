"""Check each workspace whole: its log and tables, its access log, and both chains against their stamps."""

from collections import defaultdict
from typing import NamedTuple

from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.errors import StoreError
from cairn.contract.times import format_time, now_ms
from cairn.memory import maintenance
from cairn.memory.audit.links import first_fault
from cairn.memory.audit.stamps import BadStamp, Certificates, checked_time
from cairn.memory.audit.statements import Mark, Statement, mark_at
from cairn.store import access_chain as chain
from cairn.store import database, log
from cairn.store.access_chain import Stamp
from cairn.store.database import Database, row, rows
from cairn.store.paths import StorePaths


class Report(NamedTuple):
    workspace: str
    events: int
    head: str
    links: int
    stamps: int
    findings: list[str]
    notices: list[str]


class _Stamped(NamedTuple):
    """One hash that an authority saw."""

    mark: Mark
    at: int
    restore: Mark | None  # the earliest place that a later restore went back to


class _Chain(NamedTuple):
    db: Database
    table: str
    noun: str
    name: str
    head: int
    pruned: Mark | None = None

    def holds(self, mark: Mark) -> bool:
        if self.pruned and mark.position <= self.pruned.position:
            return mark == self.pruned if mark.position == self.pruned.position else mark.at <= self.pruned.at
        return mark_at(self.db, self.table, mark.position) == mark

    def lost(self, mark: Mark, restore: Mark) -> bool:
        """Whether the chain had not reached this place when it was restored."""
        if self.table == "events":
            return mark.position >= restore.position
        found = mark_at(self.db, self.table, mark.position)
        if self.pruned and mark.position <= self.pruned.position:
            found = self.pruned
        return not found or found.at >= restore.at


def _compare(kept: _Chain, stamped: list[_Stamped], findings: list[str], notices: list[str]) -> None:
    lost: dict[Mark, int] = {}
    good = 0
    for mark, at, restore in sorted(stamped, key=lambda each: (each.mark.position, each.at)):
        if kept.holds(mark):
            good = mark.position
        elif restore and kept.lost(mark, restore):
            lost[restore] = mark.position
        else:
            seen = f"the stamp of {format_time(at)}"
            if good >= kept.head and mark.position > kept.head:
                findings.append(f"{kept.noun} {kept.head + 1} is missing: {kept.name} was cut after {seen}.")
                break
            first, last = min(good + 1, mark.position), min(mark.position, kept.head + 1)
            place = f"at {kept.noun.lower()} {last}" if first >= last else f"from one of {kept.table} {first} to {last}"
            how = "cut or rewritten" if mark.position > kept.head else "rewritten"
            findings.append(f"After {seen}, {kept.name} was {how}: it differs {place}.")
            break
    for restore, last in lost.items():
        first_lost = f"{restore.position} " if kept.table == "events" else "up "
        notices.append(
            f"The restore of {format_time(restore.at)} lost stamped {kept.table} {first_lost}to {last} of {kept.name}."
        )


def _restores(db: Database) -> list[Mark]:
    return list(map(Mark._make, rows(db, "SELECT position, at, '' FROM events WHERE type = 'restored' ORDER BY 1")))


def _is_about(said: Statement, workspace: str, restores: list[Mark]) -> bool:
    """A workspace that moves to a host of its own is restored there as `default`. Its hashes are still compared."""
    has_moved = workspace == DEFAULT_WORKSPACE and any(restore.at >= said.at for restore in restores)
    return said.workspace == workspace or has_moved


def _statements(
    workspace: str, restores: list[Mark], stamps: list[Stamp], trusted: Certificates | None, findings: list[str]
) -> list[tuple[int, Statement]]:
    """Those that an authority vouches for, each once and with its time."""
    sound = []
    for stamp in {(stamp.statement, stamp.reply): stamp for stamp in stamps}.values():
        try:
            at, said = checked_time(stamp.statement, stamp.reply, trusted), Statement.parse(stamp.statement)
            if not said or not _is_about(said, workspace, restores):
                raise BadStamp("is not about this workspace")
            if stamp.at not in (0, at):
                raise BadStamp(f"was really made at {format_time(at)}")
            sound.append((at, said))
        except BadStamp as bad:
            findings.append(f"The stamp {f'of {format_time(stamp.at)}' if stamp.at else stamp.authority} {bad}.")
    return sound


def _against_stamps(db: Database, accesses: Database, sound: list[tuple[int, Statement]], report: Report) -> None:
    restores = _restores(db)
    events, links = [], []
    for at, said in sound:
        restore = next((each for each in restores if each.at >= said.at), None)
        events += [_Stamped(mark, at, restore) for mark in said.events]
        links += [_Stamped(mark, at, restore) for mark in said.links]
    _compare(_Chain(db, "events", "Event", "the log", log.head(db).position), events, report.findings, report.notices)
    pruning = chain.last_pruning(accesses)
    pruned = Mark(pruning.last.position, pruning.last.at, pruning.last.hash.hex()) if pruning else None
    kept = _Chain(accesses, "links", "Link", "the access log", chain.head(accesses).position, pruned)
    _compare(kept, links, report.findings, report.notices)
    if last := log.last_purge(db):
        actor, at = row(db, "SELECT actor, at FROM events WHERE position = ?", (last,))
        report.notices.append(
            f"The stamps do not vouch for what is left of purged events. The last purge was by {actor}, "
            f"at {format_time(at)}."
        )


def _verify(paths: StorePaths, workspace: str, days: float, trusted: Certificates | None, given: list[Stamp]) -> Report:
    path = paths.database(workspace)
    verdict = maintenance.verify(path)
    report = Report(workspace, verdict.events, verdict.head, 0, 0, list(verdict.findings), [])
    try:
        # The stamps first, so that the log is read at a moment when it has all that they name.
        with chain.snapshot(paths.access(workspace)) as accesses:
            stamps = chain.stamps(accesses) + given
            report = report._replace(links=chain.head(accesses).position)
            if fault := first_fault(accesses, days, now_ms()):
                report.findings.append(fault)
            if stamps:
                with database.snapshot(path) as db:
                    sound = _statements(workspace, _restores(db), stamps, trusted, report.findings)
                    report = report._replace(stamps=len(sound))
                    _against_stamps(db, accesses, sound, report)
    except StoreError as error:
        if str(error) not in report.findings:
            report.findings.append(str(error))
    if report.stamps and not trusted:
        report.notices.append(
            "The stamps' signatures were not checked, so they could be forged: "
            "give the authority's certificate with --tsa-cert or CAIRN_TSA_CERT."
        )
    return report


def _former_names(paths: StorePaths) -> set[str]:
    """What the stamps in `default` call it. `_verify` judges them, and reports a file that cannot be read."""
    try:
        with chain.snapshot(paths.access()) as accesses:
            return {said.workspace for stamp in chain.stamps(accesses) if (said := Statement.parse(stamp.statement))}
    except StoreError:
        return set()


def verify(
    paths: StorePaths, only: str | None, days: float, trusted: Certificates | None, given: list[Stamp]
) -> list[Report]:
    """Safe beside a running writer. `given` are stamps that were kept elsewhere."""
    names = paths.workspaces()
    about: dict[str, list[Stamp]] = defaultdict(list)
    former = _former_names(paths) - set(names)
    for stamp in given:
        said = Statement.parse(stamp.statement)
        name = said.workspace if said else only or DEFAULT_WORKSPACE
        about[DEFAULT_WORKSPACE if name in former else name].append(stamp)
    reports = []
    for name in [only] if only else dict.fromkeys([*names, *about]):
        try:
            if name not in names:
                raise StoreError("It was stamped, but is gone. If it was deleted on purpose, set its stamps aside.")
            reports.append(_verify(paths, name, days, trusted, about[name]))
        except StoreError as error:
            # A store that cannot be opened is an error, but one workspace must not hide the rest.
            if only or name == names[0]:
                raise
            reports.append(Report(name, 0, "", 0, 0, [str(error)], []))
    return reports
