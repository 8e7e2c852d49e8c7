"""Commands that work on a store's files."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from cairn.cli.options import Project, client_for
from cairn.cli.output import counted, say, say_json, warn
from cairn.client.target import Remote, find_target, variable
from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.errors import CairnError, StoreError
from cairn.store.files import replacing
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.memory.audit.verifying import Report

Workspace = Annotated[str, typer.Option(help="Which workspace.")]
Certificate = Annotated[
    str | None, typer.Option("--tsa-cert", help="The authority's CA certificate, in PEM; or set CAIRN_TSA_CERT.")
]


def store_in_use() -> StorePaths:
    """The one that clients here reach. It is an error if they reach a server instead."""
    target = find_target()
    if isinstance(target, Remote):
        raise CairnError(
            f"This command works on a store's files, but clients here use the server {target.url}. Run it where that "
            "store is (under Compose: docker compose exec writer cairn ...), or unset CAIRN_URL and set CAIRN_HOME."
        )
    return target


def existing_store() -> StorePaths:
    from cairn.store.filesystem import require_local

    paths = store_in_use()
    require_local(paths.main)
    if not paths.main.exists():
        raise StoreError(f"There is no store at {paths.main}. `cairn init` creates one.")
    return paths


def _database(paths: StorePaths, workspace: str) -> Path:
    if not paths.has(workspace):
        raise CairnError(f"There is no workspace {workspace!r}. This store has: {', '.join(paths.workspaces())}.")
    return paths.database(workspace)


def _reports(workspace: str | None, certificate: str | None, folder: Path | None) -> list["Report"]:
    from cairn.memory.audit import verifying
    from cairn.memory.audit.stamps import load_certificates, read_in
    from cairn.service.settings import load_settings

    paths = existing_store()
    if workspace is not None:
        _database(paths, workspace)
    certificate = certificate or variable("CAIRN_TSA_CERT")
    trusted = load_certificates(certificate) if certificate else None
    return verifying.verify(paths, workspace, load_settings().access_days, trusted, read_in(folder) if folder else [])


def _say_report(report: "Report", prefix: str) -> None:
    if not report.findings:
        say(
            prefix,
            ("ok", "green"),
            f": {counted(report.events, 'event')}, and the tables match the log. ",
            f"Head: {report.head}",
        )
        stamps = (
            f"Both chains were checked against {counted(report.stamps, 'stamp')}." if report.stamps else "No stamps."
        )
        say(prefix, f"The access log is whole, at {counted(report.links, 'link')}. {stamps}")
    for finding in report.findings:
        say(prefix, (finding, "red"))
    for notice in report.notices:
        say(prefix, (notice, "yellow"))


def verify(
    workspace: Annotated[str | None, typer.Option(help="Only this workspace.")] = None,
    certificate: Certificate = None,
    stamps: Annotated[Path | None, typer.Option(help="Also check the stamps that were kept in this folder.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Check each workspace's file, log, tables, access log and stamps. Exits 1 on a finding.

    Example: cairn verify --tsa-cert ca.pem --stamps stamps
    """
    reports = _reports(workspace, certificate, stamps)
    prefixes = [f"{report.workspace}: " if len(reports) > 1 else "" for report in reports]
    findings = [prefix + each for prefix, report in zip(prefixes, reports, strict=True) for each in report.findings]
    if as_json:
        first = {"events": reports[0].events, "head": reports[0].head}
        each = [report._asdict() for report in reports]
        say_json({"kind": "verified", "ok": not findings, **first, "findings": findings, "workspaces": each})
    else:
        for prefix, report in zip(prefixes, reports, strict=True):
            _say_report(report, prefix)
    raise typer.Exit(1 if findings else 0)


def rebuild(workspace: Workspace = DEFAULT_WORKSPACE) -> None:
    """Recreate every table from the log. Stop `cairn dev` or the writer first."""
    from cairn.client.launcher import take_over
    from cairn.memory import maintenance
    from cairn.store.lock import Role

    paths = existing_store()
    path = _database(paths, workspace)
    with take_over(paths, Role.MAINTENANCE):
        say(f"Rebuilt {path} from {counted(maintenance.rebuild(path), 'event')}.")


def destination(file: str, paths: StorePaths) -> AbstractContextManager[BinaryIO]:
    if file == "-":
        return nullcontext(sys.stdout.buffer)
    path = Path(file)
    if path.is_dir() or not path.parent.is_dir():
        raise CairnError(f"Cannot write {file}: name a file in a folder that exists.")
    if paths.owns(path.resolve()):
        raise CairnError(f"{file} is part of the store itself; name another file.")
    # A pipe or a device is written to, never replaced.
    return path.open("wb") if path.exists() and not path.is_file() else replacing(path)


def _export_bundle(folder: str, project: str | None) -> None:
    from cairn.ingest.documents.bundle import write_bundle

    if folder == "-":
        raise typer.BadParameter("name the folder to write.", param_hint="--okf")
    with client_for(False, project) as client:
        say(f"Exported {counted(write_bundle(client, Path(folder)), 'page')} to {folder}.")


def export(
    file: Annotated[str, typer.Argument(help="Where to write; - is standard output.")] = "-",
    okf: Annotated[
        bool, typer.Option("--okf", help="Write this project as a folder in the Open Knowledge Format instead.")
    ] = False,
    project: Project = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Write a whole workspace as JSON Lines. Safe while a server runs.

    Example: cairn export memory.jsonl
    """
    if okf and workspace != DEFAULT_WORKSPACE:
        raise typer.BadParameter("does not go with --okf, where the token decides.", param_hint="--workspace")
    if okf:
        return _export_bundle(file, project)
    if project:
        raise typer.BadParameter("needs --okf; an export as JSON Lines is a whole workspace.", param_hint="--project")
    from cairn.memory import maintenance
    from cairn.store.log import BrokenChain

    paths = existing_store()
    path = _database(paths, workspace)
    try:
        with destination(file, paths) as output:
            totals = maintenance.export(path, output)
            output.flush()
    except BrokenChain as broken:
        raise CairnError(f"Cannot export {path}; keep your earlier exports. {broken}") from None
    warn(f"Exported {counted(totals.events, 'event')} and {counted(totals.receipts, 'receipt')}.")
    return None
