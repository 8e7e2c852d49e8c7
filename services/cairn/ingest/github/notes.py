"""Issues, pull requests, discussions and what is said in them, as notes. Each raises Malformed for a bad record."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from cairn.contract.limits import TAGS_MAX
from cairn.contract.times import format_time
from cairn.ingest.github.closing import closed_issues
from cairn.ingest.github.records import Malformed, moment, optional, required, text
from cairn.ingest.github.repository import Repository
from cairn.ingest.source import NOISE_CONFIDENCE

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft

_TEAM = ("OWNER", "MEMBER", "COLLABORATOR")


def given(**fields: object) -> dict[str, str]:
    return {name: str(value) for name, value in fields.items() if value}


def signed(note: NoteDraft, user: Any) -> NoteDraft:
    # GitHub's own name for a deleted account.
    note["author"] = text(user, "login") or "ghost"
    if text(user, "type") == "Bot" or note["author"].endswith("[bot]"):
        note["confidence"] = NOISE_CONFIDENCE
    return note


def _note(record: Any, kind: str, thread: str, anchor: str = "", at: str = "created_at", **more: object) -> NoteDraft:
    note: NoteDraft = {
        "type": kind,
        "source": f"{thread}#{anchor}{required(record, 'id', int)}" if anchor else thread,
        "thread": thread,
        "text": text(record, "body"),
        "at": format_time(moment(record, at)),
        "metadata": given(url=text(record, "html_url"), **more),
    }
    if text(record, "author_association") not in _TEAM:
        note["outsider"] = True
    return signed(note, optional(record, "user", dict))


def _opening(note: NoteDraft, record: Any, labels: str = "labels") -> NoteDraft:
    note["title"] = required(record, "title", str).strip()
    note["text"] = note["text"] or note["title"]
    names = [name if isinstance(name, str) else text(name, "name") for name in optional(record, labels, list) or []]
    # GitHub promises no order, and another order would be another version.
    if tags := sorted(filter(None, names))[:TAGS_MAX]:
        note["tags"] = tags
    return note


def _said(note: NoteDraft) -> NoteDraft | None:
    return note if note["text"] else None


def thread_of(repository: Repository, section: str, number: int) -> str:
    return f"{repository.address}/{section}/{number}"


def _thread_of_comment(repository: Repository, record: Any) -> str:
    """The web address comes first, because `issue_url` says `issues` for a pull request too."""
    for field in ("html_url", "pull_request_url", "issue_url"):
        if match := re.search(r"/(issues|pull)s?/(\d+)(?:/files)?(?:#|$)", text(record, field)):
            return thread_of(repository, match[1], int(match[2]))
    raise Malformed("names no issue or pull request in `html_url`")


def issue(repository: Repository, record: Any) -> NoteDraft | None:
    if optional(record, "pull_request", dict) is not None:
        return None
    thread = thread_of(repository, "issues", required(record, "number", int))
    note = _note(record, "issue", thread, state=text(record, "state"), stateReason=text(record, "state_reason"))
    return _opening(note, record)


def pull_request(repository: Repository, record: Any) -> NoteDraft:
    merged = text(record, "merged_at")
    note = _note(
        record,
        "pull-request",
        thread_of(repository, "pull", required(record, "number", int)),
        state="merged" if merged else text(record, "state"),
        # Until the merge, this is a trial commit that changes with the base.
        mergeCommit=merged and text(record, "merge_commit_sha"),
        mergedAt=merged,
        closes="\n".join(closed_issues(repository, text(record, "title"), text(record, "body"))),
    )
    return _opening(note, record)


def comment(repository: Repository, record: Any) -> NoteDraft | None:
    return _said(_note(record, "comment", _thread_of_comment(repository, record), "issuecomment-"))


def review_comment(repository: Repository, record: Any) -> NoteDraft | None:
    thread, parent = _thread_of_comment(repository, record), optional(record, "in_reply_to_id", int)
    # `line` moves with every push.
    line = optional(record, "original_line", int) or optional(record, "line", int)
    place = given(path=text(record, "path"), line=line, replyTo=parent and f"{thread}#discussion_r{parent}")
    return _said(_note(record, "review-comment", thread, "discussion_r", **place))


def review(thread: str, record: Any) -> NoteDraft | None:
    if (state := text(record, "state").lower()) == "pending":
        return None
    return _said(_note(record, "review", thread, "pullrequestreview-", "submitted_at", state=state))


def discussion(repository: Repository, record: Any) -> NoteDraft:
    thread = thread_of(repository, "discussions", required(record, "number", int))
    return _opening(_note(record, "discussion", thread, category=text(record, "category.name")), record, "labels.nodes")


def discussion_comment(thread: str, record: Any) -> NoteDraft | None:
    parent = optional(record, "replyTo.id", int)
    answer = optional(record, "isAnswer", bool) and "true"
    reply_to = parent and f"{thread}#discussioncomment-{parent}"
    return _said(_note(record, "comment", thread, "discussioncomment-", answer=answer, replyTo=reply_to))
