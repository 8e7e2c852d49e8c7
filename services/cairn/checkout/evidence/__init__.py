"""Capture cited text, and find it again in the working tree."""
