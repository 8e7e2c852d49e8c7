"""Commands that work on a store's files."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from cairn.cli.options import Project, client_for
from cairn.cli.output import counted, say, say_json, warn
from cairn.client.target import Remote, find_target
from cairn.contract.errors import CairnError, StoreError
from cairn.store.files import replacing
from cairn.store.paths import StorePaths


def local_store() -> StorePaths:
    target = find_target()
    if isinstance(target, Remote):
        raise CairnError(
            f"This command works on a store's files, but clients here use the server {target.url}. Run it where that "
            "store is (under Compose: docker compose exec writer cairn ...), or unset CAIRN_URL and set CAIRN_HOME."
        )
    return target


def _existing_store() -> StorePaths:
    from cairn.store.filesystem import require_local

    paths = local_store()
    require_local(paths.main)
    if not paths.main.exists():
        raise StoreError(f"There is no store at {paths.main}. `cairn init` creates one.")
    return paths


def verify(as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False) -> None:
    """Check the file, the hash chain, and the tables against a replay of the log. Exits 1 on a finding."""
    from cairn.memory import maintenance

    verdict = maintenance.verify(_existing_store().main)
    if as_json:
        say_json({"kind": "verified", "ok": not verdict.findings, **verdict._asdict()})
    elif not verdict.findings:
        say(
            ("ok", "green"), f": {counted(verdict.events, 'event')}, and the tables match the log. Head: {verdict.head}"
        )
    else:
        for finding in verdict.findings:
            say((finding, "red"))
    raise typer.Exit(1 if verdict.findings else 0)


def rebuild() -> None:
    """Recreate every table from the log. Stop `cairn dev` or the writer first."""
    from cairn.client.launcher import take_over
    from cairn.memory import maintenance
    from cairn.store.lock import Role

    paths = _existing_store()
    with take_over(paths, Role.MAINTENANCE):
        say(f"Rebuilt {paths.main} from {counted(maintenance.rebuild(paths.main), 'event')}.")


def _destination(file: str, paths: StorePaths) -> AbstractContextManager[BinaryIO]:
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
) -> None:
    """Write the whole store as JSON Lines. Safe while a server runs.

    Example: cairn export memory.jsonl
    """
    if okf:
        return _export_bundle(file, project)
    if project:
        raise typer.BadParameter("needs --okf; an export as JSON Lines is the whole store.", param_hint="--project")
    from cairn.memory import maintenance
    from cairn.store.log import BrokenChain

    paths = _existing_store()
    try:
        with _destination(file, paths) as output:
            totals = maintenance.export(paths.main, output)
            output.flush()
    except BrokenChain as broken:
        raise CairnError(f"Cannot export {paths.main}; keep your earlier exports. {broken}") from None
    warn(f"Exported {counted(totals.events, 'event')} and {counted(totals.receipts, 'receipt')}.")
    return None
