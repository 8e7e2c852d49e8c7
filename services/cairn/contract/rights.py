"""PLACEHOLDER"""

from collections.abc import Mapping
from typing import Any

from cairn.contract.caller import Caller


def require_right(request: Mapping[str, Any], caller: Caller) -> None:
    """Raises `forbidden`."""
