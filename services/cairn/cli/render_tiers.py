"""Tiers, marks, tidying and purge requests as lines for a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.cli.output import counted, say, warn
from cairn.cli.render import DIM, badge, cautions, detail, more, notices
from cairn.cli.render_sources import undo_hint

if TYPE_CHECKING:
    from cairn.contract import responses, tiers


def demoted(response: tiers.Demoted) -> None:
    name, tier = response["id"], response["tier"]
    if response["unchanged"]:
        say(f"Unchanged: this session has already marked {name} as wrong.")
        return
    effect = "It ranks lower." if tier == response["was"] else f"It was {response['was']}, and is now {tier}."
    say(f"Marked {name} as wrong. {effect}")
    undo_hint(response["session"])


def untidy(response: tiers.TidyList) -> None:
    for each in response["found"]:
        about = (each["project"] or "shared", DIM)
        say(each["item"]["id"], f"  {each['label']}  ", badge(each["item"]["why"]), "  ", about)
        detail(each["message"])
    notices(response)
    if "nextCursor" in response:
        warn("There may be more. Raise --limit, or tidy again after this.")
    if found := len(response["found"]):
        say(f"Nothing was ended. To end {counted(found, 'item')}, run the same command with --yes.")
    else:
        say("Nothing to tidy.")


def swept(response: tiers.Swept) -> None:
    say(f"Ended {counted(len(response['ended']), 'item')}: {', '.join(response['ended'])}")
    undo_hint(response["session"])


def forgotten(response: responses.Forgotten) -> None:
    name, at = response["noteId"], response["at"]
    when = "" if at == response["forgottenAt"] else f" from {at}"
    say(f"Forgot {name}{when}. `cairn read {name}` still shows it.")
    cautions(response)


def purges(response: responses.PurgeList) -> None:
    for asked in response["requests"]:
        about = f"asked {asked['requestedAt']} by {asked['actor']}, {asked['project'] or 'shared'}"
        say(asked["noteId"], f"  {asked['reason']}  ", (about, DIM))
    if not response["requests"]:
        say("No purge has been asked for.")
    more(response.get("nextCursor"))
