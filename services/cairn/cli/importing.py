"""`cairn import`."""

import io
import sys
from contextlib import nullcontext
from typing import Annotated, cast

import typer

from cairn.cli.maintaining import local_store
from cairn.cli.output import counted, say
from cairn.contract.errors import CairnError


def import_(file: Annotated[str, typer.Argument(help="An export; - is standard input.")] = "-") -> None:
    """Load an export into an empty store, whole or not at all.

    Example: CAIRN_HOME=restored cairn import memory.jsonl
    """
    from cairn.client.launcher import take_over
    from cairn.memory import maintenance
    from cairn.store.archive import BadArchive
    from cairn.store.lock import Role
    from cairn.store.log import BrokenChain

    paths = local_store()
    with (
        nullcontext(cast(io.BufferedReader, sys.stdin.buffer)) if file == "-" else open(file, "rb") as source,
        take_over(paths, Role.MAINTENANCE),
    ):
        try:
            totals = maintenance.import_(paths.main, source)
        except (BadArchive, BrokenChain) as error:
            raise CairnError(
                f"Nothing was imported from {'standard input' if file == '-' else file}. {error}"
            ) from None
    say(f"Imported {counted(totals.events, 'event')} and {counted(totals.receipts, 'receipt')} into {paths.main}.")
