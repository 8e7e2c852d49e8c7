"""Tell code from comment, roughly, by a file's name. Only a change in the answer makes evidence fail."""

import re
from functools import cache
from typing import NamedTuple


class Syntax(NamedTuple):
    # What starts a comment to the end of the line, as a pattern.
    line: bytes
    block: tuple[bytes, bytes] | None = None


_C, _MARKUP = (b"/*", b"*/"), (b"<!--", b"-->")
_HASH = rb"(?<!\S)#"
_SYNTAXES = {
    "c cc cjs cpp cs cts dart go gradle groovy h hpp java js json5 jsonc jsx kt kts less m mjs mod mts proto rs scala "
    "scss sol swift ts tsx zig": Syntax(rb"(?<!:)//", _C),
    "hcl php tf tfvars": Syntax(rb"(?<!:)//|" + _HASH, _C),
    "css": Syntax(b"", _C),
    "py pyi": Syntax(b"#", (b'"""', b'"""')),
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


def has_comment(syntax: Syntax, lead: bytes) -> bool:
    """Whether a comment to the end of the line starts in this, the first part of a line."""
    return bool(syntax.line and lead.strip() and any(_starts(syntax.line).findall(lead[:_LEAD_BYTES_MAX])))


def starts_comment(syntax: Syntax, rest: bytes) -> bool:
    if syntax.block and syntax.block[0] != syntax.block[1] and rest.startswith(syntax.block[0]):
        return True
    return bool(syntax.line and re.match(syntax.line, rest))


def blocks(syntax: Syntax, data: bytes) -> list[int]:
    """Where the inside of each block comment starts and ends, in turn."""
    edges: list[int] = []
    if syntax.block:
        opener, closer = syntax.block
        at = data.find(opener)
        while at >= 0:
            end = at
            # A glob such as `src/*` opens nothing.
            if opener != b"/*" or data[max(at - 1, 0) : at] in b" \t\n;({,":
                end = data.find(closer, at + len(opener))
                if end < 0:
                    break
                edges += at + len(opener), end
            at = data.find(opener, end + len(closer))
    return edges
