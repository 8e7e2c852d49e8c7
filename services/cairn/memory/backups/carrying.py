"""What a restore must not take back: revocations and purges."""

from cairn.store.paths import StorePaths


def carry_over(old: StorePaths, new: StorePaths, *, whole: bool) -> list[str]:
    """Returns what the operator must know."""
    tokens = ["Tokens that were revoked since the backup work again. Check `cairn token list`."] if whole else []
    return [*tokens, "Text that was purged since the backup is back. Purge it again."]
