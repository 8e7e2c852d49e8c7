"""Notes and hits as lines for a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.cli import render, render_graph
from cairn.cli.output import counted, say, say_lines
from cairn.cli.render import DIM, INDENT, badge, detail, more
from cairn.contract.wording import statement

if TYPE_CHECKING:
    from cairn.contract import responses
    from cairn.contract.lessons import LessonList

_LINES_LISTED = 3
_LABELS = {
    "fix": ("Problem", "Cause", "Fix"),
    "decision": ("Context", "Why", "Decided", "Rejected"),
    "rule": ("Seen", "Why", "Proposed rule"),
}


def _headline(
    item: responses.Hit | responses.NoteWithText, title: str | None, *about: str | None, state: str = ""
) -> None:
    labels = [item["at"][:10], item.get("author"), item["source"], *(f"#{tag}" for tag in item.get("tags", ())), *about]
    labels += [
        item.get("status"),
        item.get("tier", "").replace("episodic", ""),
        item.get("trust", "").replace("unverified", ""),
        (item.get("outsider") and "outsider") or "",
    ]
    said = ", ".join(filter(None, [*labels, item["project"] or "shared"]))
    say(item["id"], f"  {title}  " if title else "  ", badge(state or item["freshness"]), "  ", (said, DIM))
    for reason in item.get("reasons", ()):
        detail(reason["message"], "yellow")
    render.standing(item)


def remembered(response: responses.Remembered) -> None:
    note = response["note"]
    verb = "Unchanged:" if response["unchanged"] else "Remembered" if note["version"] == 1 else "Revised"
    about = f"version {note['version']}, {counted(note['passages'], 'passage')}, {note['project'] or 'shared'}"
    say(f"{verb} {note['id']}  ", f"{note['title']}  " if note["title"] else "", (f"({about})", DIM))
    render.notices(response)


def found(response: responses.Found) -> None:
    for hit in response["hits"]:
        title, heading = hit["title"] if hit["kind"] == "note" else None, hit.get("heading", "")
        is_repeated = heading.partition(" > ")[0] == title
        _headline(hit, heading if is_repeated else " > ".join(filter(None, (title, heading))))
        say_lines(hit["text"], INDENT)
        render_graph.path([step for step in hit.get("path", ()) if step["id"] != hit["id"]], "via ")
        if disputants := hit.get("disputedBy"):
            detail(f"Disputed by {', '.join(disputants)}.", "red")
        if duplicates := hit.get("duplicates"):
            detail(f"Also in {', '.join(duplicates)}.")
    if not response["hits"]:
        say("Nothing found.")
    elif not response["confident"]:
        say(("None of these is a sure match.", "yellow"))
    render.notices(response)
    more(response.get("nextCursor"))


def lessons(response: LessonList) -> None:
    for lesson in response["lessons"]:
        same = "same error" if lesson.get("match") == "signature" else None
        about = [lesson["at"][:10], same, lesson.get("status"), "outsider" * lesson["outsider"], lesson["project"]]
        say(
            lesson["id"],
            f"  {lesson['type']}  ",
            badge(lesson["freshness"]),
            "  ",
            (", ".join(filter(None, about)), DIM),
        )
        parts = (lesson["problem"], lesson["cause"], lesson["solution"], "\n".join(lesson["rejected"]))
        for label, text in zip(_LABELS[lesson["type"]], parts, strict=False):
            if text:
                detail(label, "cyan")
                say_lines(text, f"{INDENT}  ")
        detail("From " + ", ".join(f"{cited['id']} {cited['source'] or ''}".strip() for cited in lesson["sources"]))
    if not response["lessons"]:
        say("No lessons found.")
    render.notices(response)
    more(response.get("nextCursor"))


def content(response: responses.Content) -> None:
    if "belief" in response:
        render.belief(response["belief"])
    elif "entity" in response:
        render_graph.entity(response["entity"])
    elif "fact" in response:
        say(response["id"], "  ", statement(response["fact"]), "  ", badge(response["status"]))
    else:
        note = response["note"]
        version, status = f"version {note['version']} of {response['versions']}", response["status"]
        _headline(note, note["title"], note["type"], version, state="" if status == "live" else status)
        if "reason" in response:
            detail(f"Forgotten because: {response['reason']}", "yellow")
        for name, value in note["metadata"].items():
            detail(f"{name}: {value}")
        say()
        say_lines(note["text"])
    render.notices(response)
    more(response.get("nextCursor"))


def listed(response: responses.Listed) -> None:
    for note in response["notes"]:
        _headline(note, note["title"])
        lines = list(filter(str.strip, note["text"].splitlines()))
        is_cut = len(lines) > _LINES_LISTED or note["passages"] > 1
        say_lines("\n".join(lines[:_LINES_LISTED]) + " …" * is_cut, INDENT)
    if not response["notes"]:
        say('No notes found. Store one with: cairn remember "TEXT"')
    render.notices(response)
    more(response.get("nextCursor"))
