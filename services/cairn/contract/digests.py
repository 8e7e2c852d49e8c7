"""When two requests, or two values, are the same. Digests are stored, so their recipe must never change."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from typing import Any

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False)


def text_digest(text: str) -> bytes:
    """Equal for texts that differ only in Unicode form."""
    return hashlib.sha256(unicodedata.normalize("NFC", text).encode()).digest()[:16]


def digest(value: Any) -> bytes:
    """The same for JSON values, whatever the order of their fields."""
    return text_digest(_CANONICAL.encode(value))


def value_digest(value: Mapping[str, Any]) -> bytes:
    """The same for a fact's value, which is flat and so needs no JSON encoder."""
    return text_digest("\0".join([str(value[name]) for name in sorted(value)]))


def request_digest(request: Mapping[str, Any]) -> bytes:
    return digest({name: value for name, value in request.items() if name != "context"})
