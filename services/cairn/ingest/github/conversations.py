"""The `github` source: issues, pull requests and discussions, with all that is said in them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cairn.ingest.github import notes
from cairn.ingest.github.backlog import Backlog, piece_of
from cairn.ingest.github.base import RepositorySource
from cairn.ingest.github.discussions import Discussions
from cairn.ingest.github.listing import Listing
from cairn.ingest.github.records import optional
from cairn.ingest.source import Cursors, Item, Piece, Problem

if TYPE_CHECKING:
    from cairn.ingest.github.api import Api


class GitHub(RepositorySource):
    def _read(self, api: Api, cursors: Cursors) -> Iterator[Item]:
        repository = self.repository

        def listed(key: str, path: str, piece: Callable[[Any], Piece | None]) -> Iterator[Item]:
            top = f"{repository.rest}/{path}sort=updated&direction=desc&per_page=100"
            return Listing(key, f"{self.place} {key}", top, api.page, piece).read(cursors, self.since)

        def reviews_of(number: int) -> Iterator[Any]:
            return api.records(f"{repository.rest}/pulls/{number}/reviews?per_page=100")

        reviews = Backlog("reviews", cursors, reviews_of, notes.review)
        since = f"since={self.options.since[:19]}Z&" if self.options.since else ""
        yield from listed("issues", f"issues?state=all&{since}", lambda it: piece_of(notes.issue(repository, it)))
        yield from listed(
            "pull requests", "pulls?state=all&", lambda it: reviews.add(notes.pull_request(repository, it), it)
        )
        yield from listed("comments", f"issues/comments?{since}", lambda it: piece_of(notes.comment(repository, it)))
        yield from listed(
            "review comments", f"pulls/comments?{since}", lambda it: piece_of(notes.review_comment(repository, it))
        )
        yield from self._discussions(api, cursors)
        yield from reviews.read()

    def _discussions(self, api: Api, cursors: Cursors) -> Iterator[Item]:
        name = f"{self.place} discussions"
        if api.is_anonymous:
            yield Problem(name, "Not read: GitHub asks for a token for them. Set GITHUB_TOKEN.", is_failure=False)
            return
        discussions = Discussions(api)
        replies = Backlog("replies", cursors, discussions.comments, notes.discussion_comment)

        def piece(record: Any) -> Piece | None:
            note = notes.discussion(self.repository, record)
            return piece_of(note) if optional(record, "comments.totalCount", int) == 0 else replies.add(note, record)

        yield from Listing("discussions", name, "", discussions.page, piece).read(cursors, self.since)
        yield from replies.read()
