"""`cairn check --fix`: a person decides about each fact and note that the code has contradicted."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import typer

from cairn.checkout.branches import default_branch, is_on_default_branch
from cairn.checkout.connection import CheckoutClient
from cairn.checkout.evidence.tree import Tree
from cairn.checkout.survey import Untrue
from cairn.cli import drafting, render
from cairn.cli.output import say, warn
from cairn.cli.render_sources import undo_hint
from cairn.contract.errors import CairnError

if TYPE_CHECKING:
    from cairn.contract.evidence import Evidence
    from cairn.contract.stored import Belief, Fact

_REASON = "The code that it cited has changed."
_PROVENANCE: Any = {"kind": "observed", "command": "cairn check --fix"}


def _answer(question: str) -> str:
    """Raises EOFError when nobody is there."""
    typer.echo(f"{render.INDENT}{question} ", nl=False)
    if not (line := sys.stdin.readline()):
        typer.echo()
        raise EOFError
    if not sys.stdin.isatty():
        typer.echo()
    return line.strip()


def _evidence(client: CheckoutClient, untrue: Untrue) -> list[Evidence]:
    """What it cites from now on: what stands in each place, or the place that the person names."""
    evidence: list[Any] = []
    for citation, outcome in untrue.cited:
        if outcome is None or outcome.status == "unknown":
            evidence.append({name: citation.get(name) for name in ("path", "quote", "lines", "byName", "captured")})
        elif outcome.status != "missing":
            quote = citation.get("quote") if outcome.status == "holds" else None
            evidence.append({"path": outcome.path, "quote": quote, "lines": outcome.lines and list(outcome.lines)})
            evidence[-1]["byName"] = citation.get("byName")
        elif place := _answer("Where is its evidence now? PATH[:FIRST-LAST], or nothing:"):
            [cited] = drafting.evidence([place])
            # Raises if it is not there.
            Tree(client.root).capture(cited)
            evidence.append(cited | {"byName": citation.get("byName")})
    return evidence


def _is_on_branch(client: CheckoutClient) -> bool:
    root = client.root
    return (root / ".git").exists() and default_branch(root) is not None and not is_on_default_branch(root)


def _supersede(client: CheckoutClient, untrue: Untrue, fact: Fact) -> bool:
    if not (text := _answer("Its value now:")):
        return False
    kind = fact["value"]["kind"]
    value = drafting.value(text, kind, fact["value"]["unit"] if fact["value"]["kind"] == "quantity" else None)
    _replace(client, fact, {"value": value, "provenance": _PROVENANCE, "evidence": _evidence(client, untrue)})
    return True


def _confirm(client: CheckoutClient, untrue: Untrue, fact: Fact) -> None:
    evidence = _evidence(client, untrue)
    # A confirmation's evidence is every branch's, where a successor leaves its predecessor to the others.
    if evidence and _is_on_branch(client) and len(_held(client, fact)) == 1:
        kept = {"value": fact["value"], "provenance": fact["provenance"], "confidence": fact["confidence"]}
        _replace(client, fact, kept | {"evidence": evidence})
    else:
        render.confirmed(client.confirm(fact["id"], _PROVENANCE, evidence=evidence))


def _held(client: CheckoutClient, fact: Fact) -> list[Belief]:
    held = client.recall({"kind": "exact", "entity": fact["entity"], "attribute": fact["attribute"]})["beliefs"]
    return [belief for belief in held if belief["current"]["project"] == fact["project"]]


def _replace(client: CheckoutClient, fact: Fact, changes: dict[str, Any]) -> None:
    draft: Any = {"entity": fact["entity"], "attribute": fact["attribute"], "validity": fact["validity"]}
    draft |= {"validTo": fact["validTo"], "shared": fact["project"] is None, **changes}
    if len(_held(client, fact)) == 1:
        render.asserted(client.assert_fact(draft, on_conflict="supersede", if_current=fact["id"]))
    else:
        # Superseding would take the attribute's other values with it.
        end: Any = {"kind": "end", "factId": fact["id"], "reason": _REASON}
        answers: Any = client.batch([end, {"kind": "assert", "onConflict": "add", "draft": draft}])["responses"]
        render.asserted(answers[1])


def _decide(client: CheckoutClient, untrue: Untrue) -> bool:
    """Returns whether it is settled."""
    choices = ["confirm", *["supersede"] * bool(untrue.fact), "end"]
    question = f"{', '.join(f'[{each[0]}]{each[1:]}' for each in choices)}, or Enter to leave it:"
    while (answer := _answer(question).lower()) and not any(each.startswith(answer) for each in choices):
        warn(f"{answer!r} is none of those.")
    if answer[:1] == "s" and untrue.fact:
        return _supersede(client, untrue, untrue.fact)
    if answer[:1] == "c" and untrue.fact:
        _confirm(client, untrue, untrue.fact)
    elif answer[:1] == "c":
        client.revise(untrue.id, {"evidence": _evidence(client, untrue)}, reason="It was checked against the code.")
        say(f"Confirmed {untrue.id}.")
    elif answer[:1] == "e":
        (client.end if untrue.fact else client.forget)(untrue.id, _REASON)
        say(f"Ended {untrue.id}.")
    return bool(answer)


def _settle(client: CheckoutClient, untrue: Untrue) -> bool:
    say()
    say(untrue.id, "  ", untrue.said)
    for failure in untrue.failures:
        render.detail(failure.outcome.message, "yellow")
    if untrue.successor:
        render.detail(f"{untrue.successor} has superseded it on another branch, so assert its new value yourself.")
        return False
    while True:
        try:
            return _decide(client, untrue)
        except (CairnError, typer.BadParameter) as error:
            warn(str(error))


def walk(client: CheckoutClient, found: list[Untrue]) -> int:
    """Returns how many are left."""
    settled = 0
    if _is_on_branch(client):
        warn("This is not the default branch. Ending a fact, or changing a note, takes effect there too, at once.")
    try:
        for untrue in found:
            settled += _settle(client, untrue)
    except EOFError:
        warn("There are no more answers on standard input.")
    if settled:
        undo_hint(client.session)
    return len(found) - settled
