"""Names, and the entities that they stand for."""

import posixpath
import re
from collections.abc import Iterator

from cairn.contract.limits import NAME_CHARS_MAX
from cairn.contract.names import repository_entity
from cairn.indexer.extracting.findings import Known, Match, Thing
from cairn.indexer.extracting.rules import technologies

_ID = re.compile(r"[a-z]-\d{4,}", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\W*+(?:tbd|todo|n/?a|none|null|unknown|true|false|[\d\W]*+)\W*+$|.*[{}<>]", re.IGNORECASE)
_NOBODY = re.compile(
    r"""\[bot\]|(?:\b|_)(?:ro)?bot\b|(?-i:[a-z]Bot\b)|\b(?:ci|agent|automation|noreply|github|gitlab|jenkins|renovate)\b
    | continuous.integration|service.account|\ user$
    | ^(?:dependabot|greenkeeper|snyk|copilot|codex|cursor|gemini|chatgpt|gpt|devin-ai|aider|openwiki)
    | ^claude(?:$|[ -](?:code|opus|sonnet|haiku|\d))
    | ^(?:user|assistant|tool|system|human|ai|me|you|all|everyone|ghost|root|admin|anonymous|ubuntu)$
    | ^(?:your\ )?name$""",
    re.IGNORECASE | re.VERBOSE,
)
_GROUP = re.compile(r"\b(?:team|group|committee|inc|ltd|llc|gmbh|corp|foundation|labs)\b", re.IGNORECASE)
_PERSON = re.compile(r"[^\W\d_][\w.'’-]*+(?:,? [^\W\d_][\w.'’-]*+){0,4}")
_CONTACT = re.compile(r"<[^<>]*+>|\([^()]*+\)|^@|^human:")
_AND = re.compile(r"[,;\n]| (?:and|und|&) | (?=@)")

_EXTENSIONS = """py pyi js jsx mjs cjs ts tsx vue svelte rb erb rake go rs java kt scala c h cc cpp hpp cs swift php
    ex exs lua sh sql proto tf tfvars html css scss md mdx rst txt json yaml yml toml ini cfg conf xml gradle
    lock ipynb"""
_PATH = re.compile(
    rf"(?:\./)?((?:\.?\w[\w-]*+/)*+(?:[\w.-]+\.(?:{'|'.join(_EXTENSIONS.split())})|Dockerfile|Makefile))"
    r"(?::\d+){0,2}\.?"
)
_PATH_LIKE = re.compile(r"(?<![^\s`(])[\w.][\w/-]*+\.[\w.:/-]++(?![^\s`),;])|`[\w./-]++`")
_EXAMPLE = re.compile(r"(?:^|/)(?:path/to|foo|bar|(?:my|your|some)[_-]\w+|node_modules|site-packages|\.git)\b")


def is_name(name: str) -> bool:
    return 0 < len(name.strip()) <= len(name) <= NAME_CHARS_MAX and name.isprintable() and not _ID.fullmatch(name)


def thing(known: Known, name: str, entity_class: str) -> Thing | None:
    """The store's name and class win."""
    if not is_name(name) or _PLACEHOLDER.match(name):
        return None
    return known.get(name) or Thing(name, entity_class)


def technology(known: Known, written: str) -> Thing | None:
    name = technologies.named(written)
    return (known.get(written) or thing(known, name, "Technology")) if name else None


def is_bot(written: str) -> bool:
    return bool(_NOBODY.search(_CONTACT.sub("", written).strip()))


def person(known: Known, written: str) -> Thing | None:
    """Or a team. Never a bot, a role in a conversation or a phrase."""
    name = _CONTACT.sub("", written[:NAME_CHARS_MAX].strip()).strip()
    if is_bot(name) or not _PERSON.fullmatch(name):
        return None
    is_group, words = _GROUP.search(name), name.split()
    if len(words) > 2 and not is_group and (words[0].islower() or words[-1].islower()):
        return None
    found = thing(known, name, "Organization" if is_group else "Person")
    # A login may be spelt like a technology or a service.
    return found if found and found.entity_class in ("Person", "Organization", "Agent", "SoftwareAgent") else None


def people(known: Known, written: str) -> list[Thing]:
    return [found for part in _AND.split(_CONTACT.sub("", written)) if (found := person(known, part))]


def file(known: Known, project: str | None, path: str) -> Thing | None:
    """The graph is shared, so its name begins with its project's. One outside the project is left out."""
    path = posixpath.normpath(path)
    if project and (path.startswith(("/", "../", "~")) or path[1:2] == ":"):
        return None
    name = f"{repository_entity(project)}/{path}" if project else path
    return (known.get(name) or Thing(name, "File")) if is_name(name) and path != "." else None


def is_path(written: str) -> bool:
    return len(written) <= NAME_CHARS_MAX and bool(_PATH.fullmatch(written)) and not technologies.named(written)


def files_in(known: Known, project: str | None, prose: str, is_wary: bool) -> Iterator[Thing]:
    """A name with no folder could be anyone's file, so it counts only if the project is known to have it.

    So does a page, whose path is often a relative one, and with `is_wary` any path.
    """
    for written in dict.fromkeys(each.strip("`") for each in _PATH_LIKE.findall(prose)):
        if is_path(written) and not _EXAMPLE.search(path := _PATH.sub(r"\1", written)):
            found = file(known, project, path)
            is_sure = "/" in path and not is_wary and not path.endswith(".md")
            if found and found.entity_class == "File" and (is_sure or known.get(found.name)):
                yield found


def is_meant(match: Match, prose: str) -> bool:
    """Whether a known name stands for its entity here, and is not an ordinary word."""
    start, end = match.start, match.end
    written, before = prose[start:end], prose[start - 1 : start]
    if technologies.is_ambiguous(written) and match.thing.entity_class == "Technology":
        return False
    if not match.is_extracted:
        return True
    if technologies.named(written):
        return False
    if before == "@" or (match.thing.entity_class != "Person" and before == prose[end : end + 1] == "`"):
        return True
    if written != match.thing.name:
        return False
    if not written.isalpha():
        return not written.replace(" ", "").isalpha() or not written.islower()
    return match.thing.entity_class != "Person" and not written.islower() and technologies.is_mid_sentence(prose, start)
