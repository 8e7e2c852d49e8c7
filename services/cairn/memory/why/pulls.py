"""From a commit to its pull request, the issues that they close, and the review."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from cairn.contract.blame import Blamed
from cairn.contract.times import parse_time
from cairn.contract.why import Item, ItemType
from cairn.memory.notes.tables import Version
from cairn.memory.why.finding import TYPE, Finder, is_noise
from cairn.store.database import as_array

_ISSUES_MAX = 10
_REMARKS_MAX = 200
# Between GitHub's rebase and the time that it gives for the merge.
_REBASE_MS = 120_000

_PULLED = re.compile(r"^Merge pull request #([0-9]{1,9})\b|\(#([0-9]{1,9})\)$")
_CLOSED = re.compile(r"(?<![\w-])(?<!not )(?<!n't )(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#([0-9]{1,9})\b", re.I)


class Pull(NamedTuple):
    number: int
    reason: str
    note: Version | None = None


def subject_of(commit: Blamed) -> str:
    return commit["message"].strip().partition("\n")[0].strip()


def _number_in(subject: str) -> int | None:
    match = _PULLED.search(subject)
    return int(match[1] or match[2]) if match else None


def _was_rebased(commit: Blamed, pull: Version) -> bool:
    with suppress(KeyError, ValueError):
        return abs(parse_time(pull.fields["metadata"]["mergedAt"]) - parse_time(commit["committedAt"])) <= _REBASE_MS
    return False


class Pulls:
    def __init__(self, finder: Finder, commits: list[Blamed]) -> None:
        self._finder = finder
        self._homes = list(dict.fromkeys([finder.project.lower(), *finder.places("github")]))
        shas = [sha for each in commits for sha in (each["sha"], *each.get("rebasedWith", ()))]
        shas += [merge["sha"] for each in commits for merge in each.get("merges", ())]
        # The index of sources tells a pull request from its comments, so only the former are opened.
        where = """source > :home || '/pull/' AND source < :home || '/pull0' AND NOT instr(source, '#')
                   AND document ->> '$.metadata.mergeCommit' IN (SELECT value FROM json_each(:shas))"""
        index, asked = "versions v INDEXED BY versions_by_source", as_array(shas)
        found = (note for home in self._homes if shas for note in finder.notes(index, where, home=home, shas=asked))
        self._merged = {note.fields["metadata"]["mergeCommit"]: note for note in found}

    def _numbered(self, section: str, number: int | str) -> Version | None:
        return next(filter(None, (self._finder.with_source(f"{h}/{section}/{number}") for h in self._homes)), None)

    def _merged_as(self, sha: str, reason: str) -> Iterator[Pull]:
        if (note := self._merged.get(sha)) and (tail := re.search(r"/([0-9]{1,9})$", note.fields["source"] or "")):
            yield Pull(int(tail[1]), reason, note)

    def _named(self, subject: str, reason: str) -> Iterator[Pull]:
        if (number := _number_in(subject)) and not self._numbered("issues", number):
            yield Pull(number, reason, self._numbered("pull", number))

    def _candidates(self, commit: Blamed) -> Iterator[Pull]:
        yield from self._merged_as(commit["sha"], "It was merged as this commit.")
        yield from self._named(subject_of(commit), "The commit's subject names it.")
        for sha in commit.get("rebasedWith", ()):
            pulls = self._merged_as(sha, f"It was rebased as this commit and those up to {sha[:7]}.")
            yield from (pull for pull in pulls if pull.note and _was_rebased(commit, pull.note))
        for merge in commit.get("merges", ()):
            reason = f"Its merge, {merge['sha'][:7]}, brought the commit in."
            yield from self._merged_as(merge["sha"], reason)
            yield from self._named(merge["subject"], reason)

    def of(self, commit: Blamed) -> Pull | None:
        """The nearest, even if it is not stored: one further out, such as a release, says little of the commit."""
        return next(self._candidates(commit), None)

    def issues(self, commit: Blamed, pull: Version | None) -> Iterator[tuple[Version, str]]:
        for source in pull.fields["metadata"].get("closes", "").split()[:_ISSUES_MAX] if pull else ():
            if issue := self._finder.with_source(source):
                yield issue, "The pull request closes it."
        named = dict.fromkeys(_CLOSED.findall(commit["message"])[:_ISSUES_MAX], "The commit closes it.")
        if number := _number_in(subject_of(commit)):
            named.setdefault(str(number), "The commit's subject names it.")
        yield from ((issue, reason) for each, reason in named.items() if (issue := self._numbered("issues", each)))


def _distance(remark: Version, line: int | None) -> int:
    given = remark.fields["metadata"].get("line", "")
    return abs(int(given) - line) if line and re.fullmatch("[0-9]{1,9}", given) else 10**9


def remarks(finder: Finder, commit: Blamed, pull: Version) -> tuple[list[Version], list[Version]]:
    """What people said of the commit's file, the nearest to its line first; and of the rest, reviews first."""
    where = f"thread = :thread AND {TYPE} IN ('review', 'review-comment', 'comment')"
    order = f"document ->> '$.metadata.path' IS NOT :path, {TYPE} != 'review', v.at, v.note LIMIT {_REMARKS_MAX}"
    found = finder.notes("versions v", where, order, thread=pull.fields["thread"], path=commit["path"])
    near: list[Version] = []
    rest: list[Version] = []
    for note in found:
        if note.fields["metadata"].get("path") == commit["path"]:
            near.append(note)
        elif not is_noise(note):
            rest.append(note)
    return sorted(near, key=lambda note: (is_noise(note), _distance(note, commit.get("line")))), rest


def remark_item(finder: Finder, commit: Blamed, remark: Version) -> Item:
    metadata = remark.fields["metadata"]
    kind: ItemType = "review" if remark.fields["type"] == "review" else "comment"
    reason = "Said in the pull request."
    if remark.fields["type"] == "review-comment":
        place = "this file" if metadata.get("path") == commit["path"] else metadata.get("path", "another file")
        line = f", at line {metadata['line']}" if "line" in metadata else ""
        kind, reason = "review-comment", f"Said in review of {place}{line}."
    return finder.item(remark, kind, reason, commit["sha"])
