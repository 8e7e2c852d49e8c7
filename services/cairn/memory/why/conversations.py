"""The conversations in which an agent made a change."""

from collections.abc import Iterator

from cairn.contract.blame import Blame, Blamed
from cairn.contract.times import DAY_MS, parse_time
from cairn.contract.why import Item
from cairn.memory.notes.tables import Version, text_of
from cairn.memory.why.finding import LISTS_PATH, TYPE, Finder, words_of

_SHORTLY_MS = DAY_MS
# A squashed commit is dated when it is merged, which may be weeks after the line was written.
_WRITTEN_MS = 30 * DAY_MS
# git drops the milliseconds.
_SLACK_MS = 1000
# A shorter line, such as `return None`, is in many edits.
_LINE_CHARS_MIN = 12


def _adds(finder: Finder, edit: Version, line: str) -> bool:
    """Spacing aside, since a formatter may have run before the commit."""
    wanted = "".join(line.split())
    if len(wanted) < _LINE_CHARS_MIN:
        return False
    changed = {"".join(each.split()) for each in text_of(finder.db, edit).splitlines()}
    return f"+{wanted}" in changed and f"-{wanted}" not in changed


def _prompt(finder: Finder, edit: Version) -> Version | None:
    where = f"thread = :thread AND (v.at, v.note) < (:at, :note) AND {TYPE} = 'prompt'"
    place = {"thread": edit.fields["thread"], "at": edit.at, "note": edit.note}
    return next(finder.notes("versions v", where, "v.at DESC, v.note DESC LIMIT 1", **place), None)


def conversations(finder: Finder, blame: Blame, path: str, commit: Blamed | None) -> Iterator[Item]:
    """Those that wrote the line; failing that, those whose edits came since the file's previous commit.

    With no commit, for what is uncommitted.
    """
    at = parse_time(commit["at"]) if commit else finder.judge.moment.valid
    previous = (commit or blame).get("previousAt")
    since = max(at - _SHORTLY_MS, parse_time(previous) + _SLACK_MS if previous else 0)
    # An amended commit keeps its author's date.
    amended = parse_time(commit.get("committedAt", commit["at"])) if commit else at
    where = f"{TYPE} = 'edit' AND v.at BETWEEN :start AND :stop AND {LISTS_PATH}"
    span = {"start": at - _WRITTEN_MS, "stop": max(at, amended) + _SLACK_MS}
    edits = list(finder.matching(words_of(path), where, path=path, **span))
    chosen = [edit for edit in edits if "text" in blame and _adds(finder, edit, blame["text"])]
    reason = "It led to the edit that wrote this line."
    if not chosen:
        chosen = [edit for edit in edits if since <= edit.at <= at + _SLACK_MS]
        reason = f"It led to an edit of this file {'shortly before the commit' if commit else 'in the last day'}."
    for edit in chosen:
        prompt = _prompt(finder, edit)
        said = reason if prompt else reason.replace("It led to", "Its prompt is not stored. This is")
        item = finder.item(prompt or edit, "conversation", said, commit["sha"] if commit else None)
        yield {**item, "editId": edit.fields["id"]}
