"""What a note links to and what it is called, spelt so that the two meet."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from cairn.contract.stored import Note
from cairn.indexer.extracting.rules.markup import Body

_SHA_CHARS = 7
_PAGE = re.compile(r"\.(?:md|markdown|mdx|txt|text|html)$", re.IGNORECASE)
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|mp[34]|mov|webm|base|canvas)$", re.IGNORECASE)
_URL = re.compile(r"(?:https?://)?(?:www\.)?([\w-]++(?:\.[\w-]++)++)((?:[/?][^#]*+)?)(?:#.*)?", re.IGNORECASE)
_REPOSITORY = re.compile(r"https?://((?:github|gitlab)\.com/(?!user-attachments)[\w.-]++/[\w.-]++)")
_THREAD = re.compile(r"([^/]++/[^/]++/[^/]++)/(?:issues|pull|discussions)/(\d++)")
_IN_REPOSITORY = re.compile(r"([^/]++/[^/]++/[^/]++)/(?:commit/([0-9a-f]{7,64})|blob/[^/]++/([^?]++))")
NUMBER = r"(?<![\w&/.-])(?P<repository>[\w.-]++/[\w.-]++)?#(?P<number>[1-9]\d{0,6}+)(?![\w-])"
_NUMBER = re.compile(NUMBER)
_MAY_BE_NUMBER = re.compile(r"#\d")
_HEX = re.compile(r"[\s`(]([0-9a-f]{7,40}+)(?![\w-])")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def is_page(path: str) -> bool:
    return bool(_PAGE.search(path))


def commit(project: str | None, sha: str) -> str:
    return f"{(project or '').lower()}@{sha[:_SHA_CHARS].lower()}"


def _path(project: str | None, path: str) -> str:
    return f"{(project or '').lower()} path {_folded(_PAGE.sub('', posixpath.normpath(path)))}"


def _name(project: str | None, name: str) -> str:
    return f"{(project or '').lower()} name {_folded(_PAGE.sub('', name.strip()))}"


def address(url: str) -> str:
    """Blank if it is none. An issue, a commit or a file on a forge is spelt as it is from within its repository."""
    if not (parts := _URL.fullmatch(url)):
        return ""
    whole = parts[1].lower() + parts[2].rstrip("/")
    if thread := _THREAD.match(whole):
        return f"{thread[1].lower()}#{thread[2]}"
    if inner := _IN_REPOSITORY.match(whole):
        return commit(inner[1], inner[2]) if inner[2] else _path(inner[1], unquote(inner[3]))
    return whole


def numbered(note: Note, match: re.Match[str]) -> str:
    """For a match of NUMBER."""
    thread = _THREAD.match(note["source"] or "")
    home = thread[1] if thread else note["project"] or ""
    if match["repository"]:
        home = f"{home.partition('/')[0] if '/' in home else 'github.com'}/{match['repository']}"
    return f"{home.lower()}#{match['number']}"


def relative(note: Note, written: str) -> str:
    """The path that a link leads to, or blank if it leads out."""
    path = unquote(written.partition("#")[0].partition("?")[0])
    if not path or ":" in path or path.startswith("//"):
        return ""
    return path[1:] if path[0] == "/" else posixpath.join(posixpath.dirname(note["source"] or ""), path)


def leaves_project(note: Note, body: Body) -> bool:
    """Whether it links to another repository."""
    found = (match[1].lower() for url in body.addresses if (match := _REPOSITORY.match(url)))
    return any(repository != (note["project"] or repository).lower() for repository in found)


def links_of(note: Note, body: Body) -> Iterator[str]:
    project, metadata = note["project"], note["metadata"]
    # A vault has resolved its own, and knows which of two files of one name is meant.
    resolved = metadata.get("links", "").splitlines() if _PAGE.search(metadata.get("links", "")) else []
    yield from (_path(project, source) for source in resolved)
    for name in metadata.get("unresolvedLinks", "").splitlines() if resolved else body.wikilinks:
        if name.strip() and not _MEDIA.search(name):
            yield _name(project, name.rpartition("/")[2])
    for written in dict.fromkeys(body.addresses):
        if _MEDIA.search(written):
            continue
        if path := relative(note, written):
            yield _path(project, path)
        elif "://" in written:
            yield address(written)
    if _MAY_BE_NUMBER.search(body.prose):
        yield from (numbered(note, match) for match in _NUMBER.finditer(body.prose))
    shas = [word for word in _HEX.findall(body.prose) if not word.isdigit() and not word.isalpha()]
    yield from (commit(project, sha) for sha in [*shas, metadata.get("reverts"), metadata.get("mergeCommit")] if sha)
    if _THREAD.match(note["thread"] or ""):
        yield address(note["thread"] or "")


def called(note: Note, aliases: list[str]) -> Iterator[str]:
    project, source = note["project"], note["source"] or ""
    if note["type"] == "commit":
        if sha := note["metadata"].get("sha"):
            yield commit(project, sha)
    elif thread := _THREAD.match(source):
        if "#" not in source:
            yield address(source)
            # Its commits say `#12` too, and know only the project's name.
            if "/" not in (project or ""):
                yield f"{(project or '').lower()}#{thread[2]}"
    else:
        if "://" in source:
            yield address(source)
        elif _PAGE.search(source):
            yield from (_path(project, source), _name(project, posixpath.basename(source)))
        yield from (_name(project, name) for name in [note["title"], *aliases] if name)
