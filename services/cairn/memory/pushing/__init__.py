"""Merging one store's memory of a project into another's."""
