"""Entities and typed relations, kept as facts with reserved attributes."""
