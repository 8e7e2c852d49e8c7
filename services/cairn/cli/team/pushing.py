"""PLACEHOLDER"""


def push() -> None:
    """PLACEHOLDER"""
