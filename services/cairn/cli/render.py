"""Responses as lines for a person."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from cairn.cli.output import counted, say, warn
from cairn.contract.wording import statement

if TYPE_CHECKING:
    from cairn.contract import responses, stored
    from cairn.contract.counts import Detail
    from cairn.contract.facts import Provenance

DIM = "bright_black"
INDENT = " " * 8
_COLOURS = {"fresh": "green", "live": "green", "stale": "yellow", "scheduled": "yellow", "expired": "red"}


def badge(state: str) -> tuple[str, str]:
    return f"[{state}]", _COLOURS.get(state, DIM)


def _source(provenance: Provenance) -> str:
    if provenance["kind"] == "told":
        return f"told by {provenance['by']}"
    if provenance["kind"] == "observed":
        return f"observed with `{provenance['command']}`"
    return f"inferred from {', '.join(provenance['from'])}"


def detail(text: str, colour: str = DIM) -> None:
    say(INDENT, (text, colour))


def _suggest(similar: list[responses.Similar]) -> None:
    if similar:
        say(("Similar names in use: " + ", ".join(f"{s['name']} ({s['field']})" for s in similar), "yellow"))


def more(cursor: str | None) -> None:
    if cursor:
        warn(f"There is more. Add --cursor {cursor}")


def lists(*labelled: tuple[str, list[str]]) -> None:
    for label, items in labelled:
        if items:
            say(f"{label}: {', '.join(items)}")


def standing(item: stored.Belief | responses.Hit | responses.NoteWithText) -> None:
    if marked := item.get("markedWrong"):
        detail(f"Marked as wrong by {counted(marked['sessions'], 'session')}: {marked['reason']}", "red")
    if stands_in := cast("Mapping[str, Any]", item).get("standsIn"):
        detail(stands_in["message"], "cyan")


def notices(response: Mapping[str, Any]) -> None:
    for notice in response.get("notices", ()):
        warn(notice)


def cautions(response: Mapping[str, Any]) -> None:
    """A write's notices, which are part of its result and so go to standard output."""
    for notice in response["notices"]:
        say((notice, "yellow"))


def belief(held: stored.Belief) -> None:
    fact, assurance = held["current"], held["assurance"]
    say(fact["id"], "  ", statement(fact), "  ", badge(held["freshness"]))
    about = [_source(fact["provenance"]), f"since {held['effective']['from']}", fact["project"] or "shared"]
    detail(", ".join(about + [assurance["trust"]] * bool(assurance["confirmations"])))
    for reason in held["reasons"]:
        detail(reason["message"], "yellow")
    standing(held)
    if held["disputedBy"]:
        detail(f"Disputed by {', '.join(held['disputedBy'])}.", "red")


def recalled(response: responses.Recalled) -> None:
    for held in response["beliefs"]:
        belief(held)
    if not response["beliefs"]:
        say("No facts found. Store one with: cairn assert ENTITY ATTRIBUTE VALUE")
    _suggest(response["similar"])
    notices(response)
    more(response.get("nextCursor"))


def history(response: responses.HistoryPage) -> None:
    for entry in response["entries"]:
        fact, status = entry["fact"], entry["status"]
        label = f"{status} by {entry['supersededBy']}" if status == "superseded" else status
        say(fact["id"], "  ", statement(fact), "  ", (f"[{label}]", _COLOURS.get(status, DIM)))
        detail(f"recorded {entry['recordedAt']} in session {entry['session']}, {_source(fact['provenance'])}")
        for interval in entry["effective"]:
            detail(f"true from {interval['from']}" + (f" to {interval['to']}" if interval["to"] else ""))
        for change in entry["amendments"]:
            why = _source(change["provenance"]) if "provenance" in change else change.get("reason", "")
            undone = " (undone)" if change.get("undone") else ""
            detail(f"{change['kind']} {change['recordedAt']} in session {change['session']}: {why}{undone}")
    if not response["entries"]:
        say("No facts found.")
    _suggest(response["similar"])
    more(response.get("nextCursor"))


def asserted(response: responses.Asserted) -> None:
    fact = response["fact"]
    verb = "Confirmed" if response["confirmed"] else "Asserted"
    say(f"{verb} {fact['id']}  {statement(fact)}  ", (f"({fact['project'] or 'shared'})", DIM))
    lists(("Supersedes", response["displaced"]), ("Disputes", response["disputes"]))
    _suggest(response["similar"])
    cautions(response)


def retracted(response: responses.Retracted) -> None:
    say(f"Retracted {response['factId']}.")
    lists(("Visible again, now or in the past", response["restored"]))


def ended(response: responses.Ended) -> None:
    say(f"Ended {response['factId']} at {response['at']}.")


def confirmed(response: responses.Confirmed) -> None:
    say(f"Confirmed {response['factId']}: {counted(response['confirmations'], 'confirmation')}, {response['trust']}.")
    notices(response)


def undone(response: responses.Undone) -> None:
    verb = "Would void" if response["dryRun"] else "Voided"
    say(f"{verb} {counted(response['voided'], 'write')} of session {response['session']}.")
    lists(
        ("Removed", response["removed"]),
        ("Visible again, now or in the past", response["restored"]),
        ("Kept, because another session asserted the same", response["kept"]),
        ("Inferred from what was removed", response["derived"]),
        ("Shown to sessions", response["shownTo"]),
    )
    cautions(response)


def _counts(counts: Detail) -> None:
    def each(by_name: dict[str, int]) -> list[str]:
        return [f"{name} {count:,}" for name, count in Counter(by_name).most_common()]

    say(f"{counted(counts['passages'], 'passage')}; {counted(counts['links'], 'link')} between notes")
    lists(
        ("Notes by tier", each(counts["tiers"])),
        ("Lessons", each(counts["lessons"])),
        ("Entities by class", each(counts["entities"])),
        ("Relations by type", each(counts["relations"])),
        ("Proposals", each(counts["proposals"])),
    )


def stats(response: responses.StatsReport) -> None:
    scope = f"in {response['project']} and shared" if response["project"] else "in all projects"
    say(f"{counted(response['facts'], 'live fact')} and {counted(response['notes'], 'note')} {scope}")
    if response["entities"]:
        say(f"Entities: {response['entities']:,}; relations: {response['relations']:,}")
    if "detail" in response:
        _counts(response["detail"])
    indexing = response["indexing"]
    if indexing["model"] or indexing["pending"]:
        model = f"the model is {indexing['model']}" if indexing["model"] else "no model is loaded"
        say(f"{counted(indexing['pending'], 'write')} to embed or mine; {model}")
    say(f"{counted(response['position'], 'event')} in the log, {response['bytes'] / 2**20:,.1f} MiB")


def health(response: responses.HealthReport) -> None:
    say(f"Cairn {response['version']}")
    for name, component in response["components"].items():
        failure = ("WARN  ", "yellow") if component.get("optional") else ("FAIL  ", "red")
        say(("ok    ", "green") if component["ok"] else failure, f"{name:<10}{component['message']}")
