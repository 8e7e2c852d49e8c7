"""A repository's history."""
