"""The graph as lines for a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.cli.output import counted, say
from cairn.cli.render import DIM, INDENT, badge, cautions, detail, lists, more, notices
from cairn.cli.render_sources import undo_hint

if TYPE_CHECKING:
    from cairn.contract import graph


def _sentence(relation: graph.Relation) -> str:
    return f"{relation['from']} {relation['type']} {relation['to']}"


def _consequences(verb: str, response: graph.Extended | graph.Linked | graph.Unlinked) -> None:
    if response["derived"]:
        say(f"{verb} {counted(response['derived'], 'derived relation')}.")
    cautions(response)


def schema(response: graph.SchemaReport) -> None:
    classes = (each["name"] + (f" ({each['parent']})" if "parent" in each else "") for each in response["classes"])
    say("Classes: ", ", ".join(classes))
    for each in response["types"]:
        inverse = "symmetric" if each["inverse"] == each["name"] else f"inverse {each['inverse']}"
        ends = f"{', '.join(each['domain'])} -> {'one ' * (each.get('cardinality') == 'one')}{', '.join(each['range'])}"
        say(f"{each['name']:<25}{ends}  ", (inverse, DIM))
    for rule in response["rules"]:
        say(f"{rule['name']:<25}", (f"derived from {rule['first']}, then {rule['second']}", DIM))


def extended(response: graph.Extended) -> None:
    say("The schema has all of that already." if response["unchanged"] else "Extended the schema.")
    _consequences("Added", response)


def entity(found: graph.Entity, verb: str = "") -> None:
    also = f", also {', '.join(found['aliases'])}" if found["aliases"] else ""
    say(f"{verb}{found['id']}  {found['name']}  ", (f"({found['class']}{also})", DIM))
    if found["description"]:
        say(INDENT, found["description"])


def defined(response: graph.Defined) -> None:
    entity(response["entity"], "Defined " if response["created"] else "Updated ")


def entities(response: graph.EntityList) -> None:
    for found in response["entities"]:
        entity(found)
    if not response["entities"]:
        say("No entities found. Create one with: cairn define NAME CLASS")
    more(response.get("nextCursor"))


def linked(response: graph.Linked) -> None:
    relation = response["relation"]
    say(f"{'Confirmed' if response['confirmed'] else 'Linked'} {relation['id']}  {_sentence(relation)}")
    lists(("Supersedes", response["displaced"]), ("Disputes", relation["disputedBy"]))
    _consequences("Added", response)


def unlinked(response: graph.Unlinked) -> None:
    say(f"Ended {', '.join(response['ended'])}.")
    _consequences("Ended", response)


def merged(response: graph.Merged) -> None:
    say(f"Merged {response['from']} into {response['into']}: {counted(response['moved'], 'fact')} moved.")
    if response["disputes"]:
        say((f"Now disputed: {', '.join(response['disputes'])}", "red"))
    cautions(response)
    undo_hint(response["session"])


def path(relations: list[graph.Relation], label: str = "") -> None:
    for relation in relations:
        about = ", ".join([relation["id"], *["derived"] * relation["derived"]])
        state = ["  ", badge(relation["freshness"])] if relation["freshness"] != "fresh" else []
        say(INDENT, (label, DIM), _sentence(relation), "  ", (f"({about})", DIM), *state)
        if relation["disputedBy"]:
            detail(f"Disputed by {', '.join(relation['disputedBy'])}.", "red")


def related(response: graph.Neighbourhood) -> None:
    for neighbour in response["neighbours"]:
        say(f"{neighbour['id']}  {neighbour['name']}  ", (f"({neighbour['class']})", DIM))
        path(neighbour["path"])
    for note in response["notes"]:
        say("  ".join(filter(None, (note["id"], note["title"] or note["source"]))))
        detail("; ".join(tie["message"] for tie in note["reasons"]))
    if not (response["neighbours"] or response["notes"]):
        say(f"Nothing is related to {response['start']['name']} in that way.")
    notices(response)
    more(response.get("nextCursor"))
