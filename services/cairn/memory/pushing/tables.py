"""PLACEHOLDER"""

from collections.abc import Callable

from cairn.store.database import Database
from cairn.store.log import Event

SCHEMA = ""
APPLIERS: dict[str, Callable[[Database, Event], set[int]]] = {}
