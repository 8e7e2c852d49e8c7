"""`cairn check`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cairn.checkout.connection import connect, root_of
from cairn.cli.options import Json, Session
from cairn.cli.output import say_json, warn
from cairn.client.target import Remote, find_target
from cairn.contract.errors import CairnError
from cairn.contract.limits import VERDICTS_MAX

if TYPE_CHECKING:
    from cairn.checkout.connection import CheckoutClient
    from cairn.checkout.survey import Survey


def _has_store(folder: Path) -> bool:
    """Checking never makes one: in CI there is none."""
    target = find_target(folder)
    return isinstance(target, Remote) or target.main.exists()


def _record(client: CheckoutClient, survey: Survey, commit: str) -> int:
    verdicts = survey.checking.verdicts(None)
    # A verdict is up to 16 KiB, so far fewer than the limit go in one request.
    size = VERDICTS_MAX // 25
    return sum(
        client.record(verdicts[at : at + size], commit=commit)["changed"] for at in range(0, len(verdicts), size)
    )


def check(
    diff: Annotated[str | None, typer.Option(metavar="BASE", help="Only what has become untrue since BASE.")] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Confirm, supersede or end each, one by one.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Store the verdicts. On the default branch only.")] = False,
    style: Annotated[
        Literal["text", "github"], typer.Option("--format", help="github annotates a pull request.")
    ] = "text",
    session: Session = None,
    as_json: Json = False,
) -> None:
    """List the facts, notes and agents' rules that the working tree makes untrue. Exits 1 if there is one.

    Example: cairn check --diff origin/main
    """
    # Here, so that other commands do not pay for importing them.
    from cairn.checkout.branches import base_named, recordable_commit
    from cairn.checkout.rules.files import read_rules
    from cairn.checkout.survey import Survey
    from cairn.cli import fixing, render_check

    if fix and (record or as_json or style != "text"):
        raise typer.BadParameter(
            "it asks questions, so it goes with none of --record, --json and --format.", param_hint="--fix"
        )
    root = root_of(folder := Path.cwd())
    base, commit = base_named(root, diff), recordable_commit(root) if record else None
    if (fix or record) and not _has_store(folder):
        raise CairnError(f"--{'fix' if fix else 'record'} needs a store. Run `cairn init`, or set CAIRN_URL.")
    rules, survey, recorded = read_rules(root, base.commit if base else None), None, None
    problems = list(rules.problems)
    with ExitStack() as cleanup:
        try:
            if _has_store(folder):
                client = cleanup.enter_context(connect(folder, session=session, agent="cli"))
                survey = Survey(client, base)
                recorded = _record(client, survey, commit) if commit else None
        except CairnError as error:
            problems.append(f"Cannot {'record the verdicts' if survey else 'check the store'}: {error}")
        report = render_check.report(rules, survey, recorded, problems)
        if as_json:
            say_json(report)
        else:
            render_check.show(report, style)
        left = len(report["findings"])
        if fix and survey and survey.untrue:
            left = len(rules.broken) + fixing.walk(client, survey.untrue)
        elif survey and survey.untrue and style == "text" and not as_json:
            warn("To confirm, supersede or end each fact and note: cairn check --fix")
    for message in (*report["notices"], *problems):
        warn(message)
    raise typer.Exit(2 if problems else 1 if left else 0)
