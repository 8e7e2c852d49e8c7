"""Guards for YAML and TOML from outside, in which a little text can stand for more than any memory holds."""

import re
from typing import Any

from cairn.contract.limits import JSON_DEPTH_MAX, MIB

TOO_DEEP = "it is nested too deeply"
_ALIASED_CHARS_MAX = MIB
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = rf"(?m)(?:^|[{{,])[ \t\[]*+(?:{_PART}[ \t]*+\.[ \t]*+){{{JSON_DEPTH_MAX}}}"


def read_toml(text: str) -> dict[str, Any]:
    """Raises ValueError. tomllib's memory grows with the square of a dotted key's length."""
    import tomllib

    if text.count(".") >= JSON_DEPTH_MAX and re.search(_DEEP_KEY, text):
        raise ValueError(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def check_aliases(text: str) -> None:
    """Raises ValueError if YAML's aliases stand for too much, and the library's errors for what is not YAML."""
    if "*" not in text or "&" not in text:
        return
    import yaml

    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            # An alias inside what it names stands for no end of it.
            sizes[event.anchor] = len(text) + _ALIASED_CHARS_MAX
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > JSON_DEPTH_MAX:
            raise ValueError(TOO_DEEP)
        if total > len(text) + _ALIASED_CHARS_MAX:
            raise ValueError(f"its aliases stand for more than {_ALIASED_CHARS_MAX:,} characters")
