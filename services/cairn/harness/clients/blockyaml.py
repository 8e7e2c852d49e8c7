"""Change one value in YAML, and leave every other line. Libraries that write YAML indent the whole file anew."""

import re
from functools import reduce
from operator import getitem
from textwrap import indent
from typing import Any

import yaml

from cairn.contract.configs import check_aliases

_COMMENTS = re.compile(r"(?: *(?:#.*)?(?:\n|\Z))+")


def parse(text: str) -> Any:
    try:
        check_aliases(text)
        found = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None
    except (AttributeError, LookupError):
        raise ValueError("it holds a value that does not fit its tag") from None
    return {} if found is None else found


def _members(node: yaml.Node) -> dict[Any, tuple[yaml.Node, yaml.Node]]:
    """Each one's first and last node."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    return {index: (item, item) for index, item in enumerate(node.value)}


def _node(text: str, path: tuple[Any, ...]) -> Any:
    return reduce(lambda node, key: _members(node)[key][1], path, yaml.compose(text, yaml.SafeLoader))


def _end(text: str, node: yaml.Node) -> int:
    """A block's own end lies beyond the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(text, [*_members(node).values()][-1][1])
    return len(text[: node.end_mark.index].rstrip())


def _line_end(text: str, node: yaml.Node) -> int:
    return (text + "\n").index("\n", _end(text, node))


def _column(text: str, block: yaml.Node) -> int:
    """Of its dashes or keys. The block itself begins at its anchor or tag, if it has one."""
    tokens = (token for token in yaml.scan(text, yaml.SafeLoader) if token.start_mark.index >= block.start_mark.index)
    first = next(token for token in tokens if isinstance(token, yaml.BlockEntryToken | yaml.KeyToken))
    return int(first.start_mark.column)


def _block(value: Any, column: int) -> str:
    return indent(yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=10_000), " " * column).rstrip()


def _replaced(text: str, start: int, end: int, written: str) -> str:
    """The comments that stood there move to lines above."""
    line, comments, at = text.rfind("\n", 0, start) + 1, [], start
    spans = ((token.start_mark.index, token.end_mark.index) for token in yaml.scan(text, yaml.SafeLoader))
    for opening, closing in spans if "#" in text[start:end] else ():
        comments += re.findall(r"#.*", text[at : min(opening, end)])
        at = max(at, closing)
    return text[:line] + "".join(f"{comment}\n" for comment in comments) + text[line:start] + written + text[end:]


def _parent(text: str, path: tuple[Any, ...]) -> Any:
    if not path:
        raise ValueError("it is not written in YAML's block style")
    return reduce(getitem, path, parse(text))


def put(text: str, path: tuple[Any, ...], value: Any) -> str:
    key, parent = path[-1], _node(text, path[:-1])
    if not isinstance(parent, yaml.CollectionNode):  # an empty document
        return f"{text}{chr(10) if text and not text.endswith(chr(10)) else ''}{_block({key: value}, 0)}\n"
    is_mapping = isinstance(parent, yaml.MappingNode)
    if parent.flow_style:
        old = _parent(text, path[:-1])
        return put(text, path[:-1], old | {key: value} if is_mapping else [*old[:key], value, *old[key + 1 :]])
    if member := _members(parent).get(key):
        first, last = member
        written = _block({key: value} if is_mapping else value, first.start_mark.column).removesuffix("...").strip()
        return _replaced(text, first.start_mark.index, _end(text, last), written)
    at = _line_end(text, parent)
    return f"{text[:at]}\n{_block({key: value} if is_mapping else [value], _column(text, parent))}{text[at:]}"


def delete(text: str, path: tuple[Any, ...]) -> str:
    parent = _node(text, path[:-1])
    first, last = _members(parent)[path[-1]]
    start = text.rfind("\n", 0, first.start_mark.index) + 1
    shares_a_dash = isinstance(parent, yaml.MappingNode) and text[start : first.start_mark.index].strip()
    if parent.flow_style or shares_a_dash or (len(parent.value) == 1 and path[:-1]):
        del (rest := _parent(text, path[:-1]))[path[-1]]
        return put(text, path[:-1], rest)
    end = _line_end(text, last) + 1
    if not path[:-1] and (below := _COMMENTS.match(text, end)):
        # They were indented under what goes, and would become part of a block of text above it.
        text = text[:end] + re.sub(r"(?m)^ +#", "#", below[0]) + text[below.end() :]
    return _replaced(text, start, end, "")
