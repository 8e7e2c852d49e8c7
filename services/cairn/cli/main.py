"""The `cairn` command. Exit 0 is success, 1 a finding or a rejection, 2 an error."""

import gc
import io
import os
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from cairn.cli.output import warn
from cairn.contract.errors import CairnError, Rejected
from cairn.version import VERSION

# Each panel of the help, with its commands as module.function. Importing them all would double a command's time.
_PANELS = {
    "Set up and serve": "setup.init serving.dev serving.mcp serving.serve serving.stop",
    "Clients": "installing.install installing.uninstall installing.setup installing.start doctoring.doctor",
    "Unasked": "briefing.brief hooks.hook hooks.status hooks.off hooks.on",
    "Notes": "notes.remember notes.upload searching.search searching.read searching.recent notes.forget",
    "Learn": "ingesting.sync ingesting.ingest ingesting.sources searching.lessons",
    "Code": "learning.learn checking.check explaining.why",
    "Graph": "graph.define graph.link graph.unlink graph.merge graph.related graph.entities graph.schema",
    "Review": "reviewing.proposals reviewing.review reviewing.feedback",
    "Weed out": "tiers.demote tiers.tidy notes.purges",
    "Write": "writing.assert_ writing.confirm writing.end writing.retract writing.undo writing.request",
    "Read": "reading.recall reading.history reading.stats reading.health",
    "Look after a store": """maintaining.verify maintaining.rebuild maintaining.export importing.import_
        team.backups.backup team.backups.restore team.purging.purge team.auditing.audit team.auditing.anchor""",
    "Team": "team.joining.join team.joining.login team.joining.leave team.pushing.push team.offboarding.offboard",
}
_COMMANDS = {
    path.rpartition(".")[2].rstrip("_"): (title, path) for title, paths in _PANELS.items() for path in paths.split()
}
_GROUPS = {"token": "team.tokens", "workspace": "team.workspaces"}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cairn {VERSION}")
        raise typer.Exit


def cairn(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Shared, self-hosted memory for AI coding agents and their teams."""


def build(wanted: str = "") -> typer.Typer:
    """With only that command if there is one of its name, else with all."""
    app = typer.Typer(callback=cairn, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name in [wanted] if wanted in _COMMANDS | _GROUPS else [*_COMMANDS, *_GROUPS]:
        if name in _GROUPS:
            app.add_typer(import_module(f"cairn.cli.{_GROUPS[name]}").app, name=name, rich_help_panel="Team")
        else:
            title, path = _COMMANDS[name]
            module, _, function = path.rpartition(".")
            app.command(name, rich_help_panel=title)(getattr(import_module(f"cairn.cli.{module}"), function))
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 whatever the locale; a terminal gets what it can show.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        build("".join(sys.argv[1:2]))(prog_name="cairn")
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
