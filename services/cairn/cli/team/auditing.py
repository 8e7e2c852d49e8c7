"""PLACEHOLDER"""


def audit() -> None:
    """PLACEHOLDER"""


def anchor() -> None:
    """PLACEHOLDER"""
