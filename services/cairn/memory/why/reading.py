"""Answer `why`."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import get_args

from cairn.contract.blame import Blame, Blamed
from cairn.contract.checking import Citation
from cairn.contract.scope import project_of
from cairn.contract.why import Explained, Item, ItemType, Origin, Why
from cairn.memory import backlog
from cairn.memory.freshness import Judge
from cairn.memory.notes.tables import text_of
from cairn.memory.paging import Page
from cairn.memory.why import knowledge
from cairn.memory.why.conversations import conversations
from cairn.memory.why.finding import LISTS_PATH, TYPE, Finder, excerpt, words_of
from cairn.memory.why.pulls import Pull, Pulls, remark_item, remarks, subject_of
from cairn.store.database import Database

_COMMITS_MAX = 5
_BODY_CHARS = 600
_ORDER = get_args(ItemType)
# Of one type, for one commit or for the file.
_OF_TYPE_MAX = 5
# Of a pull request's remarks that are not on the file.
_ELSEWHERE_MAX = 4
_TRAILER = re.compile(r"^(?:co-authored|signed-off)-by:.*", re.IGNORECASE | re.MULTILINE)
_SESSIONS = ("claude-sessions", "codex-sessions", "cursor-sessions")


def _stored_blame(finder: Finder, path: str, line: int | None) -> Blame:
    where = f"{TYPE} = 'commit' AND v.source GLOB 'git:*' AND {LISTS_PATH}"
    commits: list[Blamed] = []
    for note in islice(finder.matching(words_of(path), where, path=path), _COMMITS_MAX + 1):
        fields, text = note.fields, text_of(finder.db, note)
        if commits:
            commits[-1]["previousAt"] = fields["at"]
        sha, message = (fields["source"] or "").removeprefix("git:"), text.rpartition("\n\nFiles:\n")[0] or text
        commits.append(
            {"sha": sha, "message": message, "author": fields["author"] or "unknown", "at": fields["at"], "path": path}
        )
    found = (
        "these are the last stored commits that touched the file" if commits else "no stored commit touched the file"
    )
    notice = f"No git checkout was at hand, so {f'line {line} was not traced, and ' if line else ''}{found}."
    return {"commits": commits[:_COMMITS_MAX], "notices": [notice]}


def _origin(finder: Finder, commit: Blamed, pull: Pull | None) -> Origin:
    note = finder.with_source(f"git:{commit['sha']}")
    return {
        "sha": commit["sha"],
        "subject": excerpt(subject_of(commit)),
        "excerpt": excerpt(_TRAILER.sub("", commit["message"].strip().partition("\n")[2]), _BODY_CHARS),
        "author": commit["author"],
        "at": commit["at"],
        "path": commit["path"],
        "line": commit.get("line"),
        "noteId": note.fields["id"] if note else None,
        "pullRequest": pull.number if pull else None,
    }


class _Items:
    """Each once, and a few of each type."""

    def __init__(self) -> None:
        self.listed: list[Item] = []
        self.omitted = 0
        self._seen: set[tuple[str, str]] = set()
        self._counts: Counter[tuple[str | None, str]] = Counter()

    def add(self, items: Iterable[Item]) -> None:
        for item in items:
            if (item["id"], item["type"]) not in self._seen:
                self._seen.add((item["id"], item["type"]))
                self._counts[item["commit"], item["type"]] += 1
                if self._counts[item["commit"], item["type"]] <= _OF_TYPE_MAX:
                    self.listed.append(item)
                else:
                    self.omitted += 1


def _add_change(items: _Items, finder: Finder, pulls: Pulls, commit: Blamed, pull: Pull | None) -> None:
    sha, request = commit["sha"], pull.note if pull else None
    notes = list(filter(None, (finder.with_source(f"git:{sha}"), request)))
    for issue, reason in pulls.issues(commit, request):
        items.add([finder.item(issue, "issue", reason, sha)])
        notes.append(issue)
    if pull and request:
        items.add([finder.item(request, "pull-request", pull.reason, sha)])
        near, rest = remarks(finder, commit, request)
        shown = near[:_OF_TYPE_MAX] + rest[: _ELSEWHERE_MAX if "line" in commit else 1]
        items.add(remark_item(finder, commit, remark) for remark in shown)
        items.omitted += len(near) + len(rest) - len(shown)
        notes += shown
    items.add(knowledge.mined_from(finder, notes, sha))
    items.add(knowledge.naming_change(finder, sha, pull.number if pull else None))


def _missing(finder: Finder, origins: list[Origin], found: list[Pull | None], items: list[Item]) -> Iterator[str]:
    """What is not stored, and how to add it."""
    if absent := [origin["sha"][:7] for origin in origins if not origin["noteId"]]:
        yield f"Commits that are not ingested: {', '.join(absent)}. Add them with: cairn ingest git-history"
    elif not origins and not finder.is_fed("git-history"):
        yield "This project's commits are not ingested. Add them with: cairn ingest git-history"
    if numbers := dict.fromkeys(f"#{pull.number}" for pull in found if pull and not pull.note):
        yield f"Pull requests that are not ingested: {', '.join(numbers)}. Add them with: cairn ingest github"
    elif finder.project.startswith("github.com/") and not any(found) and not finder.is_fed("github"):
        yield "This project's pull requests are not ingested. Add them with: cairn ingest github"
    if not finder.is_fed(*_SESSIONS) and all(item["type"] != "conversation" for item in items):
        yield "No conversations are ingested. Add them with: cairn ingest claude-sessions (or codex-, cursor-)"
    if waiting := backlog.unmined(finder.db):
        yield f"Writes that are not mined yet, so that lessons may be missing: {waiting:,}."


def why(db: Database, request: Why, now: int) -> Explained:
    page = Page(request, db, now)
    finder = Finder(db, project_of(request), Judge.of(db, page.moment, request))
    asked, line = posixpath.normpath(request["path"]), request.get("line")
    blame = request.get("context", {}).get("blame") or _stored_blame(finder, asked, line)
    path, commits, items = blame.get("path", asked), blame["commits"], _Items()

    if blame.get("uncommitted"):
        items.add(conversations(finder, blame, path, None))
    pulls = Pulls(finder, commits)
    found = [pulls.of(commit) for commit in commits]
    for commit, pull in zip(commits, found, strict=True):
        _add_change(items, finder, pulls, commit, pull)
        items.add(conversations(finder, blame, commit["path"], commit))
    paths = list(dict.fromkeys([path, *(commit["path"] for commit in commits)]))
    for each in paths:
        items.add(knowledge.naming_file(finder, each))
    citations: dict[str, list[Citation]] = {}
    for item, citations[item["id"]] in knowledge.facts(finder, paths, line):
        items.add([item])

    origins = [_origin(finder, commit, pull) for commit, pull in zip(commits, found, strict=True)]
    notices = [*blame.get("notices", ()), *_missing(finder, origins, found, items.listed)]
    text = excerpt(blame["text"]) if "text" in blame else None
    page.admits(path, text, notices, origins[:1])
    shown = origins[:1] + [origin for origin in origins[1:] if page.admits(origin)]
    ranked = sorted(items.listed, key=lambda item: _ORDER.index(item["type"]))
    listed = [item for item in ranked if page.admits(item, citations.get(item["id"]))]
    return {
        "kind": "explained",
        "path": path,
        "line": line,
        "text": text,
        "commits": shown,
        "items": listed,
        "omitted": items.omitted + len(ranked) - len(listed) + len(origins) - len(shown),
        "notices": notices,
        "toCheck": [citation for item in listed for citation in citations.get(item["id"], ())],
    }


def ids_cited(response: Explained) -> list[str]:
    commits = [origin["noteId"] for origin in response["commits"]]
    items = [each for item in response["items"] for each in (item["id"], item.get("editId"))]
    return list(dict.fromkeys(filter(None, commits + items)))
