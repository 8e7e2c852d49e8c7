"""PLACEHOLDER"""


def join() -> None:
    """PLACEHOLDER"""


def login() -> None:
    """PLACEHOLDER"""


def leave() -> None:
    """PLACEHOLDER"""
