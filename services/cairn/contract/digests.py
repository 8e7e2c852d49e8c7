"""When two requests, or two values, are the same. Digests are stored, so their recipe must never change."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from typing import Any

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False)


def digest(value: Any) -> bytes:
    """Equal for JSON values that differ only in field order or Unicode form."""
    return hashlib.sha256(unicodedata.normalize("NFC", _CANONICAL.encode(value)).encode()).digest()[:16]


def value_digest(value: Mapping[str, Any]) -> bytes:
    """The same for a fact's value, which is flat and so needs no JSON encoder."""
    text = "\0".join([str(value[name]) for name in sorted(value)])
    return hashlib.sha256(unicodedata.normalize("NFC", text).encode()).digest()[:16]


def request_digest(request: Mapping[str, Any]) -> bytes:
    return digest({name: value for name, value in request.items() if name != "context"})
