"""Backups of a whole store: taking one, and putting it back."""
