"""Wiring Cairn into agent clients."""
