"""Agents' instruction files, as rules that cite what they name."""
