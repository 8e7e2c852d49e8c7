"""Write a project's notes and facts as a bundle in the Open Knowledge Format."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import yaml

from cairn.contract.errors import CairnError
from cairn.contract.limits import PAGE_ITEMS_DEFAULT
from cairn.contract.wording import value_text
from cairn.ingest.documents.front_matter import header_span, part, scalar
from cairn.ingest.documents.marks import digest_of
from cairn.ingest.documents.okf import OKF_VERSION, RESERVED
from cairn.ingest.documents.prose import fence_for
from cairn.ingest.files import SKIPPED
from cairn.version import VERSION

if TYPE_CHECKING:
    from cairn.client.client import Client
    from cairn.contract.responses import NoteWithText
    from cairn.contract.stored import Belief

_WRITER = f"cairn/{VERSION}"
_STATUSES = dict.fromkeys(["deprecated", "superseded", "rejected"], "deprecated")
_STATUSES |= dict.fromkeys(["draft", "proposed"], "draft")
_UNSAFE = re.compile(r'[\0-\x1f\x7f-\x9f<>:"\\|?*]+')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.I)
_NAME_BYTES_MAX = 200
_PATH_BYTES_MAX = 700


def _safe(name: str) -> str:
    """As one name on any system, and not a hidden one."""
    name = _UNSAFE.sub("-", name).encode()[:_NAME_BYTES_MAX].decode(errors="ignore").strip(". ") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._taken: Counter[str] = Counter()
        self.titles: dict[str, str] = {}

    def add(self, wanted: str, title: str, text: str) -> None:
        path = self._free(wanted)
        (self._root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self._root / path).open("x", encoding="utf-8", newline="") as file:
            file.write(text)
        self.titles[path] = title

    def _free(self, wanted: str) -> str:
        *folders, name = [_safe(name) for name in wanted.split("/") if name.strip(".")] or ["_"]
        # A folder must not take a page's name, nor be one that is skipped when the bundle is read.
        folders = [f"{each}_" if each.lower().endswith(".md") or each in SKIPPED else each for each in folders]
        if f"{name.lower()}.md" in RESERVED or (name == "INSTRUCTIONS" and not folders):
            name += "_"
        if len((stem := posixpath.join(*folders, name)).encode()) > _PATH_BYTES_MAX:
            stem = f"{folders[0]}/{digest_of(stem)}/{name}"
        while True:
            key = unicodedata.normalize("NFD", stem).casefold()
            self._taken[key] += 1
            if self._taken[key] == 1:
                return f"{stem}.md"
            stem += f"-{self._taken[key]}"


def _notes(client: Client) -> Iterator[NoteWithText]:
    """With only the start of their text."""
    page = client.recent(limit=PAGE_ITEMS_DEFAULT)
    yield from page["notes"]
    while "nextCursor" in page:
        page = client.recent(limit=PAGE_ITEMS_DEFAULT, cursor=page["nextCursor"])
        yield from page["notes"]


def _whole_text(client: Client, note: NoteWithText) -> str:
    if note["passages"] == 1 and len(note["text"].encode()) == note["bytes"]:
        return note["text"]
    pages = [client.read(note["id"], version=note["version"])]
    while "nextCursor" in pages[-1]:
        pages.append(client.read(note["id"], cursor=pages[-1]["nextCursor"]))
    return "".join(page["note"]["text"] for page in pages)


def _page(body: str, **fields: object) -> str:
    given = {name: value for name, value in fields.items() if value}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    header = yaml.dump(given, Dumper=dumper, sort_keys=False, allow_unicode=True, width=100_000)
    return f"---\n{header}---\n\n{body.strip(chr(10))}\n"


def _is_page(note: NoteWithText, text: str) -> bool:
    """Whether it came from a bundle, and has the header that one needs."""
    if "okf" not in note or not text.startswith("---"):
        return False
    fields, _, fault = part(text)
    return not fault and bool(scalar(fields.get("type")))


def _note_page(note: NoteWithText, text: str) -> str:
    if span := header_span(text):
        # Its own header is kept as code, where it cannot claim that anyone has verified the page.
        fence = fence_for(span[1])
        text = f"{fence}{'yaml' if span[0] == '---' else 'toml'}\n{span[1]}{fence}\n\n{span[2].lstrip(chr(10))}"
    origin = note["metadata"].get("url") or note["source"]
    validity = note["validity"]
    return _page(
        text,
        type=note["type"] or "note",
        title=note["title"],
        tags=note["tags"],
        author=note["author"],
        status=_STATUSES.get(note.get("status", "")),
        generated={"by": _WRITER, "at": note["at"]},
        stale_after=validity["at"] if validity["kind"] == "expires" else None,
        sources=[{"resource": origin}] if origin else None,
        thread=note["thread"],
        outsider=note.get("outsider"),
    )


def _wanted_path(note: NoteWithText) -> str:
    if concept := note.get("okf", {}).get("concept"):
        return concept
    stem = re.sub(r"(?i)\.(?:md|markdown|mdx|rst|txt|text)$", "", note["source"] or note["id"])
    return f"notes/{stem.replace('#', '-')}"


def _entity_page(entity: str, beliefs: list[Belief]) -> str:
    lines = []
    for belief in sorted(beliefs, key=lambda belief: belief["current"]["attribute"]):
        fact = belief["current"]
        remarks = [fact["id"], belief["assurance"]["trust"], belief["freshness"]]
        remarks += ["disputed"] if belief["disputedBy"] else []
        value = value_text(fact["value"]).replace("\n", "\n  ")
        lines.append(f"- **{fact['attribute']}**: {value} ({', '.join(remarks)})")
    latest = max(belief["current"]["assertedAt"] for belief in beliefs)
    return _page("\n".join(lines), type="Entity", title=entity, generated={"by": _WRITER, "at": latest})


def _index(titles: dict[str, str]) -> str:
    groups = defaultdict(list)
    for path, title in sorted(titles.items()):
        label = re.sub(r"[\\\[\]]", r"\\\g<0>", scalar(title))
        groups[path.partition("/")[0] if "/" in path else "Pages"].append(f"* [{label}]({quote(path)})\n")
    body = "\n".join(f"# {group}\n\n{''.join(lines)}" for group, lines in groups.items())
    return _page(body or "# Pages", okf_version=OKF_VERSION)


def _write(client: Client, folder: Path) -> int:
    # Pages of a bundle choose their paths first.
    notes = sorted(_notes(client), key=lambda note: ("okf" not in note, note["source"] or "", note["id"]))
    entities = defaultdict(list)
    for belief in client.beliefs():
        entities[belief["current"]["entity"]].append(belief)
    folder.mkdir(parents=True, exist_ok=True)
    pages = _Folder(folder)
    for note in notes:
        text = _whole_text(client, note)
        title = note["title"] or note["source"] or note["id"]
        pages.add(_wanted_path(note), title, text if _is_page(note, text) else _note_page(note, text))
    for entity, beliefs in sorted(entities.items()):
        pages.add(f"facts/{entity.replace('/', '-')}", entity, _entity_page(entity, beliefs))
    (folder / "index.md").write_text(_index(pages.titles), encoding="utf-8")
    return len(pages.titles)


def write_bundle(client: Client, folder: Path) -> int:
    """The live notes and facts that the client sees, its project's and the shared ones. Returns how many pages."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise CairnError(
                f"{folder} is not an empty folder. Name a new or empty one, so that nothing is overwritten."
            )
        return _write(client, folder)
    except OSError as error:
        raise CairnError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
