"""Tell code from comment, roughly, by a file's name. Only a change in the answer makes evidence fail."""

import re
from bisect import insort
from functools import cache
from typing import NamedTuple


class Syntax(NamedTuple):
    # What starts a comment to the end of the line, as a pattern.
    line: bytes
    # What opens a block comment, and what closes it.
    blocks: tuple[tuple[bytes, bytes], ...] = ()


_C, _MARKUP = ((b"/*", b"*/"),), ((b"<!--", b"-->"),)
_HASH = rb"(?<!\S)#"
_SYNTAXES = {
    "c cc cjs cpp cs cts dart go gradle groovy h hpp java js json5 jsonc jsx kt kts less m mjs mod mts proto rs scala "
    "scss sol swift ts tsx zig": Syntax(rb"(?<!:)//", _C),
    "hcl php tf tfvars": Syntax(rb"(?<!:)//|" + _HASH, _C),
    "css": Syntax(b"", _C),
    "py pyi": Syntax(b"#", ((b'"""', b'"""'), (b"'''", b"'''"))),
    "sql": Syntax(b"--", _C),
    "elm hs lua": Syntax(b"--"),
    "cfg clj el ini lisp": Syntax(rb"(?<!\S)[;#]"),
    "erl tex": Syntax(b"%"),
    "csproj htm html markdown md mdc mdx props svg xml": Syntax(b"", _MARKUP),
    "svelte vue": Syntax(rb"(?<!:)//", _MARKUP),
    "adoc csv rst": Syntax(b""),
}
_BY_SUFFIX = {suffix: syntax for suffixes, syntax in _SYNTAXES.items() for suffix in suffixes.split()}
_OTHER = Syntax(rb"(?<!\S)(?:#|//)")
_STRING = rb""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
# Of a longer line, such as a minified file's, only this much is looked at.
_LEAD_BYTES_MAX = 1000


def syntax_of(path: str) -> Syntax:
    return _BY_SUFFIX.get(path.rpartition(".")[2].lower(), _OTHER)


@cache
def _starts(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(b"%s|(%s)" % (_STRING, pattern))


def unmarked(text: bytes) -> bytes:
    """Without the signs that begin each line of a comment."""
    return re.sub(rb"(?m)^[ \t]*(?:#+|//[/!]?|--|\*(?!/))", b"", text)


def has_comment(syntax: Syntax, lead: bytes) -> bool:
    """Whether a comment to the end of the line starts in this, the first part of a line."""
    return bool(syntax.line and lead.strip() and any(_starts(syntax.line).findall(lead[:_LEAD_BYTES_MAX])))


def starts_comment(syntax: Syntax, rest: bytes) -> bool:
    if any(opener != closer and rest.startswith(opener) for opener, closer in syntax.blocks):
        return True
    return bool(syntax.line and re.match(syntax.line, rest))


def _opens(syntax: Syntax, data: bytes, at: int) -> bool:
    """Not in a string or a comment, as the one in `"src/*"` is."""
    lead = data[max(at - _LEAD_BYTES_MAX, 0) : at].rpartition(b"\n")[2]
    if not lead.strip():
        return True
    return not has_comment(syntax, lead) and not re.search(b"[\"'`]", re.sub(_STRING, b"", lead))


def blocks(syntax: Syntax, data: bytes) -> list[int]:
    """Where the inside of each block comment starts and ends, in turn."""
    edges: list[int] = []
    coming = sorted((at, opener, closer) for opener, closer in syntax.blocks if (at := data.find(opener)) >= 0)
    while coming:
        at, opener, closer = coming.pop(0)
        end = inside = at + len(opener)
        if (not edges or at > edges[-1]) and _opens(syntax, data, at):
            if (end := data.find(closer, inside)) < 0:
                break
            edges += inside, end
            end += len(closer)
        if (at := data.find(opener, end)) >= 0:
            insort(coming, (at, opener, closer))
    return edges
