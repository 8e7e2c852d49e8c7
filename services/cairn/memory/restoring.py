"""PLACEHOLDER"""

from cairn.store.paths import StorePaths


def finish_restores(paths: StorePaths) -> None:
    """The writer calls this at its start, holding the lock, before it opens any ledger."""
