"""Cairn: shared, self-hosted memory for AI coding agents and their teams."""

from cairn.version import VERSION as __version__

__all__ = ["CairnError", "Client", "Rejected", "StoreError", "Unreachable", "__version__", "connect"]

# Every hook imports this package, so the names are loaded when they are first used, and `typing` not at all.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.checkout.connection import connect
    from cairn.client.client import Client
    from cairn.contract.errors import CairnError, Rejected, StoreError, Unreachable
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'cairn' has no attribute {name!r}")
        from importlib import import_module

        module = {"connect": "checkout.connection", "Client": "client.client"}.get(name, "contract.errors")
        return getattr(import_module(f"cairn.{module}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
