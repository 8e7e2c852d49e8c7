"""PLACEHOLDER"""


def offboard() -> None:
    """PLACEHOLDER"""
