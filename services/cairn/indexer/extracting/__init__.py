"""Entities and relations, found in notes without a language model."""
