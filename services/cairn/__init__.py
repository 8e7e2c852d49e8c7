"""Cairn: shared, self-hosted memory for AI coding agents and their teams."""

from cairn.checkout.connection import connect
from cairn.client.client import Client
from cairn.contract.errors import CairnError, Rejected, StoreError, Unreachable
from cairn.version import VERSION as __version__

__all__ = ["CairnError", "Client", "Rejected", "StoreError", "Unreachable", "__version__", "connect"]
