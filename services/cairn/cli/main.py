"""The `cairn` command. Exit 0 is success, 1 a finding or a rejection, 2 an error."""

import gc
import io
import os
import sys
import traceback
from collections.abc import Callable
from typing import Annotated

import typer

from cairn.cli import (
    briefing,
    checking,
    doctoring,
    explaining,
    graph,
    hooks,
    importing,
    ingesting,
    installing,
    learning,
    maintaining,
    notes,
    reading,
    reviewing,
    searching,
    serving,
    setup,
    tiers,
    writing,
)
from cairn.cli.output import warn
from cairn.cli.team import auditing, backups, joining, offboarding, purging, pushing, tokens, workspaces
from cairn.contract.errors import CairnError, Rejected
from cairn.version import VERSION

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _panel(title: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=title)(command)


_panel("Set up and serve", setup.init, serving.dev, serving.mcp, serving.serve, serving.stop)
_panel("Clients", installing.install, installing.uninstall, installing.setup, installing.start, doctoring.doctor)
_panel("Unasked", briefing.brief, hooks.hook, hooks.status, hooks.off, hooks.on)
_panel("Notes", notes.remember, notes.upload, searching.search, searching.read, searching.recent, notes.forget)
_panel("Learn", ingesting.sync, ingesting.ingest, ingesting.sources, searching.lessons)
_panel("Code", learning.learn, checking.check, explaining.why)
_panel("Graph", graph.define, graph.link, graph.unlink, graph.merge, graph.related, graph.entities, graph.schema)
_panel("Review", reviewing.proposals, reviewing.review, reviewing.feedback)
_panel("Weed out", tiers.demote, tiers.tidy, notes.purges)
_panel("Write", writing.assert_, writing.confirm, writing.end, writing.retract, writing.undo, writing.request)
_panel("Read", reading.recall, reading.history, reading.stats, reading.health)
_panel("Look after a store", maintaining.verify, maintaining.rebuild, maintaining.export, importing.import_)
_panel("Look after a store", backups.backup, backups.restore, purging.purge, auditing.audit, auditing.anchor)
_panel("Team", joining.join, joining.login, joining.leave, pushing.push, offboarding.offboard)
app.add_typer(tokens.app, name="token", rich_help_panel="Team")
app.add_typer(workspaces.app, name="workspace", rich_help_panel="Team")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cairn {VERSION}")
        raise typer.Exit


@app.callback()
def cairn(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Shared, self-hosted memory for AI coding agents and their teams."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 whatever the locale; a terminal gets what it can show.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="cairn")
    except Rejected as rejection:
        warn(f"{rejection.code}: {rejection.message}")
        if key := rejection.remedy.get("idempotencyKey"):
            warn(f"Retry with --key {key}")
        sys.exit(1)
    except CairnError as error:
        warn(str(error))
        sys.exit(2)
    except OSError as error:
        warn(f"{os.fsdecode(error.filename)}: {error.strerror}." if error.filename else f"{error}.")
        sys.exit(2)
    except Exception:
        # Python's own status, 1, would pass for a finding.
        traceback.print_exc()
        sys.exit(2)
    finally:
        # The collections at exit would be a tenth of a short command's time.
        gc.freeze()
