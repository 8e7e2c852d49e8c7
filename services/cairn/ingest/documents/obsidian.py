"""An Obsidian vault: Markdown with wikilinks, aliases and inline tags."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from cairn.contract.limits import KIB
from cairn.ingest.documents.front_matter import header_span, scalar, scalars
from cairn.ingest.documents.markdown import Markdown
from cairn.ingest.documents.page import Page
from cairn.ingest.documents.prose import LINK, without_fences
from cairn.ingest.files import File

_HIDDEN = re.compile(r"`(`*+)(?:[^\n]|\n(?!\n))+?(?<!`)`\1(?!`)|%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.S)
_WIKILINK = re.compile(r"\[\[([^\[\]\n]++)\]\]")
# Anything but spaces and punctuation, so emoji too.
_TAG = re.compile(r"#(?<!\S#)((?:[\w/-]|[^\0-\xbf\s\u2000-\u206f\u3000-\u303f\uff00-\uff20])+)")
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|pdf|mp[34]|m4a|wav|ogg|flac|mov|mkv|webm|canvas|base)$")
# The names are kept in the file's cursor.
_LINKS_BYTES_MAX = 15 * KIB


@lru_cache(maxsize=50_000)
def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().removesuffix(".md")


def _targets(text: str) -> Iterator[str]:
    for link in _WIKILINK.findall(text):
        yield re.split(r"\\?\||#", link)[0].strip()
    for _, target in LINK.findall(text):
        if ":" not in target and (name := unquote(target.partition("#")[0]).strip()).lower().endswith(".md"):
            yield name


def _links(text: str) -> list[str]:
    names, size = [], 0
    for name in dict.fromkeys(_targets(text)):
        if name and name.isprintable() and "|" not in name and not _ATTACHMENT.search(name.lower()):
            if (size := size + len(name.encode()) + 1) > _LINKS_BYTES_MAX:
                break
            names.append(name)
    return names


def _unlinked(text: str) -> str:
    return _WIKILINK.sub(lambda link: link[1].rpartition("|")[2], text)


class Obsidian(Markdown):
    replaces = frozenset({"markdown"})

    @classmethod
    def fits(cls, path: Path) -> bool:
        return (path / ".obsidian").is_dir()

    def begin(self, files: dict[str, File]) -> None:
        vault = next((place for place in (self.root, *self.root.parents) if self.fits(place)), self.root)
        self._vault = self.source_of(f"{vault}/")
        self._by_path = {_key(source): source for source in files}
        # Every ending of a path names its file: `c`, `b/c` and `a/b/c`.
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for key, source in sorted(self._by_path.items(), key=lambda pair: (pair[0].count("/"), pair[0])):
            names = key.removeprefix(_key(self._vault)).split("/")
            for start in range(len(names)):
                self._by_ending["/".join(names[start:])].append(source)

    def page(self, source: str, file: File, text: str) -> Page:
        page = super().page(source, file, text)
        if title := scalar(page.fields.get("title")):
            page.metadata["title"] = title
        page.note["title"] = page.name
        if author := page.note.get("author"):
            page.note["author"] = _unlinked(author)
        written = page.fields.get("aliases") or page.fields.get("alias")
        if aliases := scalars(written.split(",") if isinstance(written, str) else written):
            page.metadata["aliases"] = "\n".join(aliases)
        prose = without_fences(page.body)
        if "`" in prose or "%%" in prose or "<!--" in prose:
            prose = _HIDDEN.sub(" ", prose)
        page.add_tags([tag for tag in _TAG.findall(_WIKILINK.sub("_", prose)) if not tag.isdigit()])
        header = span[1] if (span := header_span(text)) else ""
        page.links = _links(header + prose)
        targets = {name: self._target(source, name) for name in page.links}
        if found := dict.fromkeys(target for target in targets.values() if target and target != source):
            page.metadata["links"] = "\n".join(found)
        if missing := [name for name, target in targets.items() if not target]:
            page.metadata["unresolvedLinks"] = "\n".join(missing)
        return page

    def resolved(self, source: str, links: list[str]) -> str:
        return "|".join([self._target(source, name) for name in links])

    def _target(self, source: str, name: str) -> str:
        """From the vault's root, else from the note's folder, else the shallowest file with that name."""
        key = _key(name)
        named = self._by_ending.get(key, [])
        if len(named) < 2 and "/" not in key:
            return named[0] if named else ""
        starts = [_key(self._vault) + key.lstrip("/"), posixpath.join(_key(posixpath.dirname(source)), key)]
        found = (self._by_path.get(posixpath.normpath(path)) for path in (starts[::-1] if key[:1] == "." else starts))
        return next(filter(None, found), named[0] if named else "")
