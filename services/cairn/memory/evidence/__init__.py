"""Verdicts on evidence: those that a read brings, and those that a check recorded."""
