"""`cairn doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.output import say, say_json

_MARKS = {"ok": ("ok    ", "green"), "warn": ("WARN  ", "yellow"), "fail": ("FAIL  ", "red")}


def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False) -> None:
    """Check the store, server, model, clients and hooks, and say how to mend each. Exits 1 on a failure."""
    from cairn.harness.doctor import examine

    checks = []
    for check in examine(Path.cwd()):
        checks.append(check)
        if not as_json:
            say(_MARKS[check.status], f"{check.name:<16}{check.message}")
        if check.remedy and not as_json:
            say(f"{'':<22}To mend: {check.remedy}")
    is_ok = all(check.status != "fail" for check in checks)
    if as_json:
        say_json({"kind": "examined", "ok": is_ok, "checks": [check._asdict() for check in checks]})
    raise typer.Exit(0 if is_ok else 1)
