"""The Open Knowledge Format, 0.1 and 0.2: which folders are bundles, and what a page says of itself."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple, cast
from urllib.parse import unquote

from cairn.checkout.decoding import decode
from cairn.contract import limits
from cairn.contract.errors import Rejected
from cairn.ingest.documents.front_matter import Fields, header_span, scalar
from cairn.ingest.documents.prose import LINK, sections, time_of

if TYPE_CHECKING:
    from cairn.contract.notes import Okf

OKF_VERSION = "0.2"
RESERVED = {"index.md", "log.md"}

_DECLARED = re.compile(r"""^["']?okf_version["']?[ \t]*:[ \t]*["']?([\w.-]+)""", re.M)
_NOT_LISTING = re.compile(r"^(?![ \t]*(?:#|[*+-] +\[|$)|[ \t])", re.M)
_TYPED = re.compile(r"^type: *\S", re.M)
_STAMPED = re.compile(r"^(?:timestamp|generated|verified|stale_after):", re.M)
_CITATION = re.compile(r"^[ \t]*(?:[*+-]|\d+[.)]|\[\d+\]:?)[ \t]+(\S.*)", re.M)
_URL = re.compile(r"\w+://[^\s<>]+")
_LINKS_TRIED = 12


class Bundle(NamedTuple):
    root: str
    version: str = OKF_VERSION

    def concept(self, path: str) -> str:
        return os.path.splitext(path[len(self.root) :].lstrip("/"))[0]

    def leaves_out(self, path: str) -> bool:
        # OpenWiki keeps its writer's prompt beside the pages.
        return os.path.basename(path).lower() in RESERVED or self.concept(path) == "INSTRUCTIONS"


def _text(path: str) -> str:
    """Nothing if it cannot be read: that is reported when it is read as a note."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= limits.NOTE_BYTES_MAX:
            with open(path, "rb") as file:
                return decode(path, file.read()).text
    except (OSError, Rejected):
        pass
    return ""


def _listed(folder: str, index: str) -> list[str]:
    """What an index links to below its folder, if it holds only headings and lists of links."""
    links = [] if _NOT_LISTING.search(index) else [unquote(link[2]) for link in LINK.finditer(index)]
    return [f"{folder}/{link}{'' if link.endswith('.md') else '/index.md'}" for link in links if ".." not in link]


def _lists_concepts(folder: str, index: str) -> bool:
    """Most bundles declare no version, but their index leads to pages with a type and OKF's own keys."""
    pending = _listed(folder, index)
    for _ in range(_LINKS_TRIED):
        if not pending:
            break
        text = _text(path := pending.pop(0))
        if path.endswith("/index.md"):
            pending[:0] = _listed(os.path.dirname(path), text)[:3]
        elif (span := header_span(text)) and _TYPED.search(span[1]) and _STAMPED.search(span[1]):
            return True
    return False


class Bundles:
    """The nearest folder that declares itself a bundle, else the outermost that looks like one or is `forced`."""

    def __init__(self, top: str | None, forced: str | None) -> None:
        self._top, self._forced = top, forced
        self._known: dict[str, Bundle | None] = {}

    def of(self, folder: str) -> Bundle | None:
        if folder not in self._known:
            self._known[folder] = self._find(folder)
        return self._known[folder]

    def _find(self, folder: str) -> Bundle | None:
        index = _text(f"{folder}/index.md")
        if (span := header_span(index)) and (declared := _DECLARED.search(span[1])):
            return Bundle(folder, declared[1])
        if all(os.path.exists(f"{folder}/{name}") for name in (".last-update.json", ".page-manifest.json")):
            return Bundle(folder)
        if folder not in (self._top, parent := os.path.dirname(folder)) and (outer := self.of(parent)):
            return outer
        return Bundle(folder) if folder == self._forced or _lists_concepts(folder, index) else None


def is_concept(fields: Fields) -> bool:
    """Whether a page shows by itself what it is. A bundle need not have an index."""
    is_signed = any(isinstance(fields.get(key), dict | list) for key in ("generated", "verified"))
    return bool(scalar(fields.get("type"))) and (is_signed or "stale_after" in fields)


def _given(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _short(value: object) -> str:
    return scalar(value)[: limits.NAME_CHARS_MAX]


def _entries(value: object, key: str) -> list[Fields]:
    """A list of mappings, though one alone may stand for the list and a string for its main key."""
    entries = [
        {key: each} if isinstance(each, str) else each for each in (value if isinstance(value, list) else [value])
    ]
    return [entry for entry in entries if isinstance(entry, dict) and scalar(entry.get(key))]


def _citations(body: str) -> list[Fields]:
    cited = []
    for line in _CITATION.findall(dict(sections(body)).get("citations", "") if "itations" in body else ""):
        link, url = LINK.search(line), _URL.search(line)
        cited.append({"resource": link[2], "title": link[1]} if link else {"resource": url[0] if url else line})
    return _entries(cited, "resource")


def okf_of(bundle: Bundle, path: str, fields: Fields, body: str, unread: list[str]) -> Okf:
    """`unread` gains each time that could not be read."""

    def time(value: object) -> str | None:
        if (written := scalar(value)) and not (read := time_of(written)):
            unread.append(written)
        return read if written else None

    def signed(entry: Fields) -> dict[str, Any]:
        return _given(by=_short(entry.get("by")), at=time(entry.get("at")))

    def source(entry: Fields) -> dict[str, Any]:
        named = {name: _short(entry.get(name)) for name in ("title", "author")}
        return _given(resource=scalar(entry["resource"]), **named, lastModified=time(entry.get("last_modified")))

    # `verified: false` names no verifier.
    checks = [] if isinstance(fields.get("verified"), str) else _entries(fields.get("verified"), "by")
    verified = sorted(map(signed, checks), key=lambda check: check.get("at", ""))
    is_reviewed = any(check["by"].startswith("human:") for check in verified)
    made = fields.get("generated")
    sources = _entries(fields.get("sources"), "resource") or _citations(body)
    status = scalar(fields.get("status")).lower()
    okf = _given(
        version="0.1" if "timestamp" in fields and not made else bundle.version,
        concept=_short(bundle.concept(path)),
        type=_short(fields["type"]),
        status=status if status in ("draft", "deprecated") else "stable",
        trust="human-reviewed" if is_reviewed else "machine-confirmed" if verified else "unverified",
        resource=scalar(fields.get("resource")),
        generated=signed(made if isinstance(made, dict) else {"at": fields.get("timestamp")}),
        verified=verified[-limits.OKF_VERIFICATIONS_MAX :],
        staleAfter=time(fields.get("stale_after")),
        sourcesTotal=len(sources),
        sources=list(map(source, sources[: limits.OKF_SOURCES_MAX])),
    )
    return cast("Okf", okf)
