"""`cairn backup` and `cairn restore`."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO, cast

import typer

from cairn.cli.maintaining import destination, existing_store, store_in_use
from cairn.cli.output import counted, say, warn
from cairn.contract.errors import CairnError, StoreError, StoreHeld
from cairn.store.paths import StorePaths

_UNDER_COMPOSE = (
    "Under Compose: docker compose stop; docker compose run --rm -T --no-deps writer "
    "cairn restore - --yes < FILE; docker compose up -d"
)


@contextmanager
def _output(file: str, paths: StorePaths) -> Iterator[BinaryIO]:
    if file == "-" and sys.stdout.isatty():
        raise CairnError("A backup is not text. Name a file, or redirect the output (docker compose needs -T).")
    with destination(file, paths) as output:
        yield output
        output.flush()
        # The new file takes the mode of the one that it replaces.
        if file != "-" and Path(file).is_file():
            Path(file).chmod(0o600)


def _place(file: str, stream: str) -> str:
    return stream if file == "-" else str(Path(file).resolve())


def backup(
    file: Annotated[str, typer.Argument(help="Where to write; - is standard output.")],
    workspace: Annotated[
        str | None, typer.Option(help="Only this workspace, without tokens, to be restored as `default`.")
    ] = None,
) -> None:
    """Write every workspace and the tokens to one checked archive. Safe while a server runs.

    Example: cairn backup cairn-backup.tar.gz
    """
    from cairn.memory.backups import taking

    paths = existing_store()
    try:
        with _output(file, paths) as output:
            manifest = taking.take(paths, output, workspace)
    except (StoreError, OSError) as error:
        raise CairnError(f"No backup was made; keep your earlier ones. {error}") from None
    taking.record(paths, manifest.at, place := _place(file, "standard output"))
    what = f"the workspace {workspace}" if workspace else counted(len(manifest.workspaces), "workspace")
    warn(f"Backed up {what} to {place}.")


@contextmanager
def _input(file: str) -> Iterator[io.BufferedReader]:
    if file != "-":
        with open(file, "rb") as opened:
            yield opened
    elif sys.stdin.isatty():
        raise CairnError("Name a file, or redirect the input (docker compose needs -T).")
    else:
        yield cast(io.BufferedReader, sys.stdin.buffer)


def _require_ready(paths: StorePaths, *, is_confirmed: bool) -> None:
    from cairn.store import lock, swapping
    from cairn.store.lock import Role

    if (holder := lock.holder(paths)) and holder.role != Role.ON_DEMAND:
        advice = {
            Role.DEV.value: "Stop it (Ctrl-C, or `cairn stop`), restore, and start it again.",
            Role.WRITER.value: f"Stop it and any Litestream, restore, and start them again. {_UNDER_COMPOSE}",
        }.get(holder.role, "Wait for it to finish.")
        raise StoreHeld(f"{paths.main} is held by {holder}. {advice}")
    has_store = any(path.exists() for path in (paths.main, paths.control, paths.workspaces_folder))
    if not is_confirmed and (has_store or swapping.is_decided(paths)):
        raise CairnError(
            f"There is a store at {paths.main}, and what it learnt since the backup will be gone from it. "
            "Add --yes to replace it; its files are kept aside."
        )


def restore(
    file: Annotated[str, typer.Argument(help="A backup or an export; - is standard input.")],
    workspace: Annotated[str | None, typer.Option(help="Only this workspace of the backup, as `default`.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Replace the store that is there. It is kept aside.")] = False,
) -> None:
    """Check a backup, put it in the store's place, and move new ids past any that were lost.

    Example: cairn restore cairn-backup.tar.gz --yes
    """
    from cairn.client.launcher import take_over
    from cairn.memory.backups import returning, taking
    from cairn.store import swapping
    from cairn.store.filesystem import prepare_home
    from cairn.store.lock import Role

    paths = store_in_use()
    prepare_home(paths)
    _require_ready(paths, is_confirmed=yes)
    if swapping.is_decided(paths):
        with take_over(paths, Role.MAINTENANCE):
            warn(f"Finished a restore that was interrupted. What it replaced is in {swapping.finish(paths)}.")
    with taking.working_folder(paths) as work:
        try:
            with _input(file) as source:
                prepared = returning.prepare(source, work, workspace)
        except (CairnError, OSError) as error:
            name = "standard input" if file == "-" else file
            raise CairnError(f"Nothing was restored from {name}. {error}") from None
        # Again, because a client may have started a store meanwhile.
        _require_ready(paths, is_confirmed=yes)
        with take_over(paths, Role.MAINTENANCE):
            restored = returning.install(paths, work, prepared)
    # On a new machine nothing else tells a purge of this copy.
    taking.record(paths, prepared.at, _place(file, "standard input"))
    say(f"Restored {counted(len(restored.floors), 'workspace')} to {paths.home}, as of {prepared.at}.")
    say(f"New ids lie above {min(restored.floors.values())}, so none of a lost write is given again.")
    if restored.aside:
        say(f"What was there is in {restored.aside}. Delete that folder when you no longer need it.")
    for notice in restored.notices:
        warn(notice)
