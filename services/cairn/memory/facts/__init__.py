"""Typed facts on two time axes."""
