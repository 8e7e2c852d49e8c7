"""Carry a call with bad Unicode past the SDK, which would replace the bytes or answer with a bare parse error.

Such arguments travel as escaped JSON text, so the contract can refuse them and name the field.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from cairn.contract.decode import decode_json

_ESCAPED = "cairn/escaped"
_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def shield(raw: bytes) -> str:
    """One JSON-RPC message as text that the SDK can read."""
    text = raw.decode(errors="surrogateescape")
    if _SURROGATE.search(text) or _ESCAPE.search(text):
        try:
            message = json.loads(text)
            arguments = message["params"]["arguments"]
            if isinstance(arguments, dict) and _SURROGATE.search(json.dumps(arguments, ensure_ascii=False)):
                message["params"]["arguments"] = {_ESCAPED: json.dumps(arguments)}
                return json.dumps(message)
        except (ValueError, LookupError, TypeError, RecursionError):
            pass  # not a tool call; the SDK answers it
    return raw.decode(errors="replace")


def unshield(arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    escaped = arguments.get(_ESCAPED)
    found = decode_json(escaped.encode()) if isinstance(escaped, str) else None
    return found if isinstance(found, dict) else arguments
