"""One file's text as a note."""

from __future__ import annotations

import os
import posixpath
import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from cairn.contract import limits
from cairn.contract.injected import without_injected
from cairn.ingest.documents import decisions
from cairn.ingest.documents.front_matter import part, scalar, scalars
from cairn.ingest.documents.okf import Bundle, is_concept, okf_of
from cairn.ingest.documents.prose import LINK, first_heading, plain, time_of

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft

_DATES = ["date", "created", "published", "updated", "modified", "lastmod"]
_OUTDATED = {"deprecated", "superseded"}
_TAKEN = {"title", "type", "tags", "tag", "author", "authors"}
# Some room is left for what a decision record or a vault adds.
_KEYS_MAX = limits.METADATA_MAX - 10
_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")


class Page:
    def __init__(self, path: str, source: str, text: str, bundle: Bundle | None, folder: str) -> None:
        """`folder` is the one being read."""
        written, self.body, fault = part(without_injected(text))
        self.source, self.name = source, os.path.splitext(os.path.basename(path))[0]
        self.fields = {key.lower(): value for key, value in written.items()}
        # Sentences for the user about what was not understood.
        self.remarks = [f"Its front matter is broken ({fault}), so only its simple keys were read."] if fault else []
        # The names of other files on which the note depends.
        self.links: list[str] = []
        self.metadata = {
            scalar(key): "\n".join(values)
            for key, value in list(written.items())[:_KEYS_MAX]
            if key.lower() not in _TAKEN and scalar(key) and (values := scalars(value))
        }
        self.note: NoteDraft = {"source": source, "text": text, "metadata": self.metadata}
        self._unread: list[str] = []
        self._describe()
        self._date(*(scalar(self.fields[key]) for key in _DATES if key in self.fields))
        if scalar(self.fields.get("type")) if bundle else is_concept(self.fields):
            self._as_concept(bundle or Bundle(folder), path)
        elif decision := decisions.decision_in(source, self.fields, self.body):
            self._as_decision(decision)
        elif "status" in self.fields and (status := decisions.status_of(scalar(self.fields["status"]))) in _OUTDATED:
            self.note["status"] = status
        if dated := _DATED_NAME.match(self.name):
            self._date(dated[0])
        if self._unread:
            self.remarks.append(f"{self._unread[0][:60]!r} was not read as a date. Write it like 2026-03-01.")

    @property
    def identity(self) -> str:
        """What it calls itself, which outlasts a rename."""
        return next(filter(None, (scalar(self.fields.get(key)) for key in ("id", "uid", "uuid", "name"))), "")

    def add_tags(self, tags: list[str]) -> None:
        known: dict[str, str] = {}
        for tag in [*self.note.get("tags", []), *tags]:
            if tag := tag.strip().lstrip("#"):
                known.setdefault(tag.lower(), tag)
        if known:
            self.note["tags"] = list(known.values())[: limits.TAGS_MAX]

    def _describe(self) -> None:
        fields = self.fields
        self.note["title"] = scalar(fields.get("title")) or first_heading(self.body) or self.name
        self.note["type"] = scalar(fields.get("type")) or "document"
        if tags := fields.get("tags") or fields.get("tag"):
            self.add_tags(tags.split("," if "," in tags else None) if isinstance(tags, str) else scalars(tags))
        author = fields.get("author") or fields.get("authors")
        if authors := scalars(author.get("name") if isinstance(author, dict) else author):
            self.note["author"] = ", ".join(authors)

    def _date(self, *written: str) -> None:
        """The first that is one, unless the note has its date. With no digit it is a placeholder or a flag."""
        for each in written:
            if "at" not in self.note and re.search(r"\d", each):
                if at := time_of(each):
                    self.note["at"] = at
                else:
                    self._unread.append(each)

    def _as_concept(self, bundle: Bundle, path: str) -> None:
        okf = self.note["okf"] = okf_of(bundle, path, self.fields, self.body, self._unread)
        self.note["status"], self.note["trust"] = okf["status"], okf["trust"]
        if at := okf.get("generated", {}).get("at"):
            self.note["at"] = at
        # An exported page says so of text that the team did not write.
        if self.fields.get("outsider") == "true":
            self.note["outsider"] = True

    def _as_decision(self, decision: decisions.Decision) -> None:
        if scalar(self.fields.get("type")).lower() in {"", *decisions.TYPES}:
            self.note["type"] = "decision"
        if decision.status:
            self.note["status"] = decision.status
        if decision.written_status:
            self.metadata["status"] = decision.written_status
        if decision.successor:
            self.metadata["supersededBy"] = self._named_by(decision.successor)
        self._date(decision.date)

    def _named_by(self, written: str) -> str:
        """The source of the file that it links to, else its words."""
        if not (link := LINK.search(written)):
            return plain(written).rstrip(".")
        if "://" in link[2]:
            return link[2]
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.source), unquote(link[2].partition("#")[0])))
