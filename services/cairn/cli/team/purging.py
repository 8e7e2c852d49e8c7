"""PLACEHOLDER"""


def purge() -> None:
    """PLACEHOLDER"""
