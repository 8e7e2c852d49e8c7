"""`cairn import`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from cairn.cli.maintaining import store_in_use
from cairn.cli.options import Project, client_for
from cairn.cli.output import counted, say, warn
from cairn.client.target import Remote, find_target
from cairn.contract.errors import CairnError
from cairn.contract.limits import IMPORT_BYTES_MAX, MIB
from cairn.contract.times import now_ms
from cairn.store.filesystem import require_local
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.ingest.imports.opening import Opened
    from cairn.ingest.imports.report import Report


def _empty_store() -> StorePaths | None:
    from cairn.store import database

    target = find_target()
    return None if isinstance(target, Remote) or database.holds_events(target.main) else target


def _restore(file: Opened) -> None:
    from cairn.client.launcher import take_over
    from cairn.memory import maintenance
    from cairn.store.archive import BadArchive
    from cairn.store.lock import Role
    from cairn.store.log import BrokenChain

    paths = store_in_use()
    with take_over(paths, Role.MAINTENANCE):
        try:
            totals = maintenance.import_(paths.main, file.stream)
        except (BadArchive, BrokenChain) as error:
            raise CairnError(f"Nothing was imported from {file.name}. {error}") from None
    say(f"Imported {counted(totals.events, 'event')} and {counted(totals.receipts, 'receipt')} into {paths.main}.")
    warn("If the original was written to after this export, use `cairn restore`: an import reuses those writes' ids.")


def _undoing(session: str, report: Report) -> str:
    return f"`cairn undo {session} --reason WHY` takes it back." if report.added else ""


def _typescript(file: Opened, project: str | None, report: Report) -> str:
    from cairn.client.launcher import take_over
    from cairn.ingest.imports.typescript import merging, tables
    from cairn.ingest.imports.typescript.facts import facts_of
    from cairn.ingest.imports.typescript.keys import keys_of
    from cairn.memory.adopting import adopt
    from cairn.store.lock import Role

    old, now = tables.read(file, report), now_ms()
    facts = facts_of(old, now, report)
    with client_for(False, project) as client:
        if not (paths := _empty_store()):
            merging.send(client, facts, now, report)
            advice = "Only an empty local store keeps the old ids, recorded times and idempotency keys."
            return f"{advice} {_undoing(client.session, report)}" if report.added else ""
        with take_over(paths, Role.MAINTENANCE):
            keys = adopt(paths, facts, keys_of(old.stamps, facts, report))
    report.added.update({"fact": len(facts), "retraction": sum(1 for fact in facts if fact.retraction), "key": keys})
    return f"They keep their ids and recorded times in {paths.main}."


def _mcp_memory(file: Opened, project: str | None, report: Report) -> str:
    from cairn.ingest.imports import mcp_graph, mcp_memory
    from cairn.ingest.imports.opening import unknown_format

    if len(data := file.stream.read(IMPORT_BYTES_MAX + 1)) > IMPORT_BYTES_MAX:
        cause = f"It is no export or database, and is larger than {IMPORT_BYTES_MAX // MIB} MiB"
        raise CairnError(f"Nothing was imported from {file.name}. {cause}; split a memory.jsonl between lines.")
    if not (graph := mcp_graph.read(data, report)):
        if _empty_store():
            # It may be meant as an export, and fails as any other does.
            _restore(file)
        raise unknown_format(file.name)
    with client_for(False, project) as client:
        mcp_memory.send(client, graph, report)
        return _undoing(client.session, report)


def _listed(counts: Counter[str]) -> str:
    *first, last = [counted(number, noun) for noun, number in (+counts).items()] or ["nothing new"]
    return f"{', '.join(first)} and {last}" if first else last


def _summarise(name: str, report: Report, advice: str) -> None:
    for problem in dict.fromkeys(report.problems):
        warn(f"{name}: {problem.name}: {problem.cause}")
    present = f" Already here: {_listed(report.present)}." if +report.present else ""
    say(f"Imported {_listed(report.added)} from {name}.{present} {advice}".rstrip())


def import_(
    file: Annotated[str, typer.Argument(help="A file, or a folder with cairn.db; - is standard input.")] = "-",
    project: Project = None,
) -> None:
    """Load an export, the TypeScript Cairn's database, or the MCP memory server's memory.jsonl.

    An export needs an empty store, and is loaded whole or not at all. Exits 1 if a record was left out.

    Example: cairn import memory.jsonl
    """
    from cairn.ingest.imports.opening import opened
    from cairn.ingest.imports.report import Report

    if not isinstance(target := find_target(), Remote):
        require_local(target.main)
    report = Report()
    with opened(file) as source:
        if source.is_export:
            _restore(source)
            return
        advice = (_typescript if source.is_database else _mcp_memory)(source, project, report)
    _summarise(source.name, report, advice)
    raise typer.Exit(1 if any(problem.is_failure for problem in report.problems) else 0)
