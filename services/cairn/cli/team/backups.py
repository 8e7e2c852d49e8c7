"""PLACEHOLDER"""


def backup() -> None:
    """PLACEHOLDER"""


def restore() -> None:
    """PLACEHOLDER"""
