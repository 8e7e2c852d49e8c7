"""What `cairn check` found: for a script, a person or a pull request."""

from typing import Any

import typer

from cairn.checkout.rules.files import Rules
from cairn.checkout.survey import Survey, Untrue
from cairn.cli.output import counted, plain, say
from cairn.cli.render import DIM, INDENT, detail

Json = dict[str, Any]


def _of_stored(untrue: Untrue) -> list[Json]:
    return [
        {
            "kind": untrue.kind,
            "id": untrue.id,
            "path": outcome.path,
            "line": outcome.lines[0] if outcome.lines else None,
            "status": outcome.status,
            "said": untrue.said,
            "message": outcome.message,
            "now": outcome.now,
            "dependants": untrue.dependants,
        }
        for _, outcome in untrue.failures
    ]


def report(rules: Rules, survey: Survey | None, recorded: int | None, problems: list[str]) -> Json:
    empty: Json = {"kind": "rule", "id": None, "status": "missing", "now": None, "dependants": []}
    findings = [
        empty | {"path": each.path, "line": each.line, "said": each.named, "message": each.message}
        for each in rules.broken
    ]
    findings += [finding for untrue in (survey.untrue if survey else ()) for finding in _of_stored(untrue)]
    return {
        "kind": "checked",
        "ok": not (findings or problems),
        "findings": findings,
        "rules": len(rules.rules),
        "stored": survey and survey.checked,
        "elsewhere": survey and survey.elsewhere,
        "recorded": recorded,
        "notices": survey.notices if survey else [],
        "problems": problems,
    }


def _escaped(text: str, more: str = "") -> str:
    """Or a path or a quoted line could end the annotation, and begin a workflow command of its own."""
    for character in "%\r\n" + more:
        text = text.replace(character, f"%{ord(character):02X}")
    # The runner also reads its older form of command, anywhere in a line.
    return plain(text).replace("##[", "## [")


def _annotate(finding: Json) -> None:
    is_rule = finding["kind"] == "rule"
    title = "This line names something that is gone" if is_rule else f"{finding['id']} is no longer true"
    place = {"file": finding["path"], "line": finding["line"], "title": f"Cairn: {title}"}
    properties = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in place.items() if value)
    message = finding["message"] if is_rule else f"{finding['said']}\n{finding['message']}"
    typer.echo(f"::error {properties}::{_escaped(message)}")


def _describe(finding: Json) -> None:
    place = ":".join(str(part) for part in (finding["path"], finding["line"]) if part)
    say((place, "cyan"), "  ", f"{finding['id']}  {finding['said']}" if finding["id"] else "rule")
    say(INDENT, (finding["message"], "yellow"))
    if finding["dependants"]:
        detail(f"Inferred from it: {', '.join(finding['dependants'])}")


def show(found: Json, style: str) -> None:
    for finding in found["findings"]:
        (_annotate if style == "github" else _describe)(finding)
    stored = "no store" if found["stored"] is None else f"{found['stored']:,} of the store's facts and notes"
    verdict = counted(len(found["findings"]), "finding") if found["findings"] else "No findings"
    say(f"{verdict}. ", (f"Checked {counted(found['rules'], 'rule')}, and {stored}.", DIM))
    if found["elsewhere"]:
        say((f"Left out {found['elsewhere']:,} from other branches.", DIM))
    if found["recorded"] is not None:
        say(f"Recorded {counted(found['recorded'], 'new verdict')}.")
