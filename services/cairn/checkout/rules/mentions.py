"""The names in a rule, each with how far its wording vouches that the thing should be there."""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from cairn.checkout.rules.blocks import Block
from cairn.checkout.rules.names import Name, as_path, in_command

_SHELLS = {"", "bash", "sh", "shell", "zsh", "fish", "console", "terminal", "text", "txt", "plaintext", "powershell"}
_INLINE = re.compile(
    r"""\[(?:[^\[\]\n]{0,300})\]\(<?(?P<link>(?:[^\s()<>]|\([^\s()]*\))+)>?(?:\ "[^"\n]*")?\)
    | (?<!`)(?P<ticks>`{1,2})(?P<span>[^`]{1,500})(?P=ticks)
    | \b\w{1,20}://\S+
    | (?<![^\s(*])@(?P<imported>[\w./-]*\w)(?![\w/*<{-])
    | (?<![^\s(*"'])(?![Ee]\.g\.|i\.e\.)
      (?P<prose>(?:npm|pnpm|yarn|bun)\ run\ [\w:-]*\w|[\w-]*[./][\w./-]*[\w/])
      (?=[.,:;)*"']*(?:\s|$))
    """,
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;](?=\s)")
# Anywhere in the sentence: it knows that the thing is not there, or may not be.
_ABSENT = re.compile(
    r"\b(?:(?:was|were|been|is|are|got|now|we) (?:\w+ )?(?:removed|deleted|dropped|retired|renamed|moved|replaced|gone)"
    r"|no longer|formerly|previously|used to (?:be|live|have)|(?:not|n't) (?:yet )?exists?|not yet"
    r"|(?:renamed|moved) from|(?:if|when|unless|where) (?:\w+ ){0,3}(?:exists?|present|missing|absent|available)"
    r"|git-?ignored|untracked|not (?:committed|tracked|checked in)|to be (?:created|added|written))\b|n't exist"
    r"|[(:—-] ?(?:removed|deleted|deprecated|optional|planned)\b",
    re.IGNORECASE,
)
# Just before the name: it is to be made, or not to be used.
_UNWANTED = re.compile(
    r"(?:\b(?:create|creates|creating|generate|generates|produces|writes|outputs?|recreate|reintroduce|remove"
    r"|delete|removed|deleted|replaces|replaced|avoid|instead of|rather than"
    r"|(?:add|write) an?|(?:never|not|don't) (?:use|run|call|add|commit|import|put))"
    r"(?: (?:a|an|the|any|new|file|folder|directory|script|called|named|at|to|separate|root|local|own|your))*"
    r"|\b(?:no|not|never|old|former|legacy|a new)(?: the)?|❌)"
    r"[\s:*_]*(?:§,? (?:or |and |nor )?)*$",
    re.IGNORECASE,
)
# The thing may never have been there, so only git's word that it was counts.
_LOOSE = re.compile(
    r"\b(?:e\.g|examples?|for instance|such as|like|say|if|optional\w*|creat\w+|generat\w+|add|adding|new|writ\w+"
    r"|sav\w+|output\w*|will|would|future|planned|todo|never|not|don't|no|avoid|wrong|bad|upstream|sibling"
    r"|external|clone|repos?|repository|templates?|scaffold\w*|users?'?s?|their|your)\b|❌|https?://|~/",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?:^|[/_.:-])(?:foo|bar|baz|my|your|some|example|sample|name|xyz|x{1,4}|n{3,4}|yyyy|path/to|file|script|target"
    r"|command|feature|module|specific)(?:$|[/_.:-]|(?-i:[A-Z]))|[\[$]|(?-i:Name\b)",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(r"\b(?:e\.g|examples?|for instance|such as|like|naming|create|instead)\b", re.IGNORECASE)
_PAST = re.compile(r"(?:removed|deleted|retired|deprecated|do not use|don't use|never use|never run)\b", re.IGNORECASE)
_CONTEXT_CHARS = 300


class Mention(NamedTuple):
    line: int
    name: Name
    loose: bool  # it may be yet to come, or something of another repository


def _inline(found: re.Match[str], folder: str) -> tuple[list[Name], str]:
    if link := found["link"]:
        target = unquote(link.removeprefix("mdc:").partition("?")[0])
        path = None if re.match(r"\w+:\D", target) else as_path(target.removeprefix("/"), sure="." in target)
        return [path._replace(sure=path.sure and target[0] != "/")] if path else [], folder
    if imported := found["imported"]:
        path = as_path(imported, sure=imported.endswith((".md", ".mdc")))
    elif " " in (text := " ".join((found["span"] or found["prose"] or "").split())):
        return in_command(text, folder)
    else:
        path = as_path(text, sure=text.startswith("./") and text.endswith(".sh"))
        # Words such as "and/or" and "Node.js" are not paths.
        if found["prose"] and not re.search(r"/.*\.\w+$|/.*/|/$|\.(?:md|json|toml|ya?ml|py|sh)$", text):
            path = None
    return [path] if path else [], folder


def _in_prose(block: Block) -> Iterator[Mention]:
    text = "\n".join(block.lines)
    # The words around a name, with the names themselves masked so that `create.py` is no verb.
    masked = _INLINE.sub(lambda found: found[0] if "://" in found[0] else "§".ljust(len(found[0]), "\0"), text)
    folder, in_home = "", "~/" in text
    breaks = [found.start() for found in re.finditer("\n", text)]
    for found in _INLINE.finditer(text):
        names, folder = _inline(found, folder)
        if not names:
            continue
        before = _SENTENCE_END.split(masked[max(found.start() - _CONTEXT_CHARS, 0) : found.start()])[-1]
        after = _SENTENCE_END.split(masked[found.end() : found.end() + _CONTEXT_CHARS])[0]
        before, after = (re.sub(r"\s+", " ", part.replace("\0", "")) for part in (before, after))
        if _ABSENT.search(f"{before}it{after}") or _UNWANTED.search(before):
            continue
        line = block.first + bisect(breaks, found.start())
        example = in_home or _EXAMPLE.search(before)
        loose = example or _LOOSE.search(f"{before} {after}")
        # A sample name is as good as ever when the last file of that name goes.
        yield from (
            Mention(line, name, bool(loose)) for name in names if not (example and name.is_bare and not name.sure)
        )


def _in_code(block: Block) -> Iterator[Mention]:
    folder = comment = ""
    for number, line in enumerate(block.lines, block.first):
        code, _, remark = line.partition("#")
        if not code.strip():
            comment = remark
        elif not _ABSENT.search(f"{comment} {remark}") and not _UNWANTED.search(comment):
            drawn = re.match(r"[\s│|]*[├└|`+][─-]+\s*(\S+)", line)
            names, folder = in_command(drawn[1] if drawn else line, folder)
            loose = drawn or _LOOSE.search(f"{comment} {remark}") or block.language in ("text", "txt", "plaintext")
            yield from (Mention(number, name, bool(loose)) for name in names)


def mentions(block: Block) -> Iterator[Mention]:
    lead = _SENTENCE_END.split(block.lead[-_CONTEXT_CHARS:])[-1].strip("*_ \n")
    introduces = lead.endswith(":")
    if (introduces and (_ABSENT.search(lead) or _UNWANTED.search(lead))) or _PAST.match(block.heading):
        return
    if block.language is None or block.language in _SHELLS:
        loose = _LOOSE.search(f"{block.heading} {lead if introduces or block.language is not None else ''}")
        for each in _in_prose(block) if block.language is None else _in_code(block):
            yield each._replace(loose=bool(each.loose or loose or _PLACEHOLDER.search(each.name.name)))
