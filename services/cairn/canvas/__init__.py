"""The canvas service."""
