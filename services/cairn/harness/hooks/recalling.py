"""`prompt` and `tool-failure`: memory that is sure to bear on what was just typed or printed."""

import re
from typing import Any

from cairn.contract.fencing import LEGEND, entry, fenced
from cairn.contract.limits import QUERY_CHARS_MAX
from cairn.contract.wording import shortened
from cairn.harness.hooks.place import Place
from cairn.harness.hooks.protocol import Call, Json, text_in
from cairn.harness.hooks.showing import Say, may_show, record, rests_on_outsider

_PROMPT_CHARS_MIN, _PROMPT_CHARS_MAX = 8, 2000
_HITS_ASKED, _HITS_MAX = 5, 3
# Of the best score. A hit further behind is not even asked about.
_CLOSE = 0.8
# Three of these stay under what Codex takes from a hook.
_ENTRY_CHARS_MAX = 1500
_LESSONS_ASKED = 5

_NOTICES = ("<task-notification", "<bash-", "<local-command", "<command-", "<hook_prompt", "<turn_aborted", "Cairn: ")
_NOTICES_TOO = ("[SYSTEM NOTIFICATION", "[Request interrupted", "This session is being continued", "Stop hook feedback")
_ASIDES = ("system-reminder", "ide_selection", "ide_opened_file", "ide_diagnostics", "cairn-memory")
_ACKNOWLEDGING = (
    "ok okay yes yeah yep no nope sure thanks thank you thx please go ahead on continue proceed do it that this looks "
    "sounds good great fine perfect nice cool lgtm done right correct try again keep going carry all very much is works"
)


def question_in(prompt: str) -> str:
    """Empty if it asks nothing of memory."""
    for tag in _ASIDES:
        first, *others = prompt.split(f"<{tag}>")
        prompt = first + "".join(part.partition(f"</{tag}>")[2] for part in others)
    prompt = prompt.strip()[:_PROMPT_CHARS_MAX]
    # /review is a command, and /etc/hosts is not.
    if len(prompt.encode(errors="replace")) < _PROMPT_CHARS_MIN or re.match(r"/[\w:.-]+(?:\s|$)", prompt):
        return ""
    is_acknowledgement = set(re.findall(r"\w+", prompt.lower())) <= set(_ACKNOWLEDGING.split())
    return "" if is_acknowledgement or prompt.startswith(_NOTICES + _NOTICES_TOO) else prompt


def _entry(item_id: str, text: str, item: Json) -> str:
    """`item` is a hit or a note, for its labels."""
    doubts = [reason["message"] for reason in item.get("reasons", ())[:1]]
    if rivals := item.get("disputedBy"):
        doubts.append(f"Disputed by {', '.join(rivals[:3])}.")
    text = shortened(text, _ENTRY_CHARS_MAX) + (f" ({shortened(' '.join(doubts), 400)})" if doubts else "")
    source = item["source"] or item.get("kind", "note")
    return entry(item_id, text, source, item.get("trust", "unverified"), item["freshness"])


def _sure_hits(call: Call, place: Place, question: str) -> list[Json]:
    search = {"kind": "search", "query": question, "limit": _HITS_ASKED}
    if not (found := place.unchecked(search))["confident"]:
        return []
    # This conversation's own transcript may have been ingested already.
    hits = [hit for hit in found["hits"] if not (hit["thread"] or "").endswith(f":{call.session}")]
    ours = [hit for hit in hits if may_show(hit, place)]
    # Measured against the best of all: where the answer may not be shown, something like it is no substitute.
    close = [hit for hit in ours if hit["score"] >= _CLOSE * hits[0]["score"]][:_HITS_MAX]
    shown, sure = call.shown.names(), []
    for hit in close:
        if not shown.isdisjoint([hit["id"], *hit.get("duplicates", ())]):
            continue
        # `confident` speaks for the best few together. Only a hit far ahead of the rest need not be asked about alone.
        is_leader = all(other["score"] < _CLOSE * hit["score"] for other in found["hits"] if other is not hit)
        if is_leader and not found["toCheck"]:
            sure.append(hit)
        elif (alone := place.ask(search | {"filter": {"ids": [hit["id"]]}}))["confident"]:
            sure += [each for each in alone["hits"][:1] if may_show(each, place)]
    return [hit for hit in sure if hit["kind"] == "note" or not rests_on_outsider(hit["id"], place)]


def _titled(hit: Json) -> str:
    """Under its title and heading, without saying the title twice: a commit's text begins with it."""
    title, heading, text = hit["title"] if hit["kind"] == "note" else "", hit.get("heading", ""), hit["text"]
    if title and (heading.partition(" > ")[0] == title or text.startswith(title)):
        title = ""
    return ": ".join(filter(None, (" > ".join(filter(None, (title, heading))), text)))


def on_prompt(call: Call, place: Place, say: Say) -> None:
    if not (question := question_in(text_in(call.given, "prompt"))):
        return
    hits = {hit["id"]: hit for hit in _sure_hits(call, place, question)}
    ids = call.shown.take(*hits)
    if lines := [_entry(name, _titled(hits[name]), hits[name]) for name in ids]:
        say(fenced(f"Cairn's memory matches this prompt. {LEGEND}", lines))
    record(call, place, ids)


def _notes_behind(lesson: Json, place: Place) -> list[Json]:
    """Empty if any of them may not be shown. A lesson does not say how they were graded, nor what they cite."""
    notes: list[Any] = [place.ask({"kind": "read", "id": cited["id"]}).get("note") for cited in lesson["sources"]]
    for note in notes:
        # A command's output is an outsider's. The command is the team's, and a conversation's fix quotes only that.
        if note and lesson["method"] == "conversation" and note["type"] == "command":
            note["outsider"] = False
    return notes if all(note and may_show(note, place) for note in notes) else []


def on_failure(call: Call, place: Place, say: Say) -> None:
    if not (error := call.error()):
        return
    if len(error) > QUERY_CHARS_MAX:
        error = f"{error[: QUERY_CHARS_MAX // 4]}\n{error[-QUERY_CHARS_MAX * 3 // 4 + 1 :]}"
    listed = place.unchecked({"kind": "lessons", "query": error, "type": "fix", "limit": _LESSONS_ASKED})
    for lesson in listed["lessons"]:
        if lesson["match"] != "signature" or not (notes := _notes_behind(lesson, place)):
            continue
        ids = [note["id"] for note in notes]
        # Once, and no lesser fix in its place. The brief or a prompt may have shown its notes, but not at this moment.
        if lesson["id"] in call.shown.take(lesson["id"], *ids):
            problem = "" if lesson["outsider"] else lesson["problem"]
            parts = {"Problem": problem, "Cause": lesson["cause"], "Fix": lesson["solution"]}
            text = "\n".join(
                f"{name}: {shortened(part, 700 if name == 'Fix' else 350)}" for name, part in parts.items() if part
            )
            labels = next((note for note in notes if note["freshness"] != "fresh"), notes[0])
            say(fenced(f"Cairn knows a fix for this error. {LEGEND}", [_entry(ids[0], text, labels)]))
            record(call, place, ids)
        return
