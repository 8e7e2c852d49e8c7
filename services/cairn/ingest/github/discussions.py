"""Discussions, which only GraphQL offers. The queries give fields the names that REST has for them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cairn.ingest.github.answers import ApiError, Page, Trail, digest
from cairn.ingest.github.records import optional, required

if TYPE_CHECKING:
    from cairn.ingest.github.api import Api

_SAID = """body html_url: url created_at: createdAt author_association: authorAssociation
  user: author { login type: __typename }"""
_COMMENT = f"id: databaseId isAnswer replyTo {{ id: databaseId }} {_SAID}"
_MORE = "pageInfo { hasNextPage endCursor }"
_DISCUSSIONS = f"""query Discussions($owner: String!, $name: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    hasDiscussionsEnabled
    discussions(first: 50, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
      {_MORE}
      nodes {{
        number title updated_at: updatedAt {_SAID}
        category {{ name }} labels(first: 100) {{ nodes {{ name }} }} comments {{ totalCount }}
      }}
    }}
  }}
}}"""
_COMMENTS = f"""query Comments($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    discussion(number: $number) {{
      comments(first: 50, after: $after) {{
        {_MORE}
        nodes {{ node: id {_COMMENT} replies(first: 50) {{ {_MORE} nodes {{ {_COMMENT} }} }} }}
      }}
    }}
  }}
}}"""
_REPLIES = f"""query Replies($node: ID!, $after: String) {{
  node(id: $node) {{
    ... on DiscussionComment {{ replies(first: 100, after: $after) {{ {_MORE} nodes {{ {_COMMENT} }} }} }}
  }}
}}"""


def _after(connection: Any) -> str | None:
    has_more = optional(connection, "pageInfo.hasNextPage", bool)
    return required(connection, "pageInfo.endCursor", str) if has_more else None


class Discussions:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._repository = dict(zip(("owner", "name"), api.repository.name.split("/"), strict=True))

    def page(self, after: str, _etag: str) -> Page:
        try:
            data = self._api.query(_DISCUSSIONS, after=after or None, **self._repository)
        except ApiError as error:
            if error.is_gone or error.status in (405, 501):
                raise ApiError("Not read: this server's GraphQL API is missing or does not offer them.", 410) from None
            raise
        if optional(data, "repository.hasDiscussionsEnabled", bool) is False:
            raise ApiError("Not read: they are switched off in this repository.", 410)
        found = required(data, "repository.discussions", dict)
        return Page(required(found, "nodes", list), _after(found), "", digest(json.dumps(found).encode()))

    def comments(self, number: int) -> Iterator[Any]:
        """Each followed by its replies."""
        for comment in self._nodes(_COMMENTS, "repository.discussion.comments", number=number, **self._repository):
            yield comment
            if isinstance(comment, dict):
                yield from optional(comment, "replies.nodes", list) or []
                if after := _after(comment.get("replies")):
                    yield from self._nodes(_REPLIES, "node.replies", after, node=required(comment, "node", str))

    def _nodes(self, query: str, path: str, after: str | None = None, **variables: Any) -> Iterator[Any]:
        trail = Trail()
        while True:
            connection = required(self._api.query(query, after=after, **variables), path, dict)
            yield from required(connection, "nodes", list)
            if (after := _after(connection)) is None:
                return
            trail.visit(after)
