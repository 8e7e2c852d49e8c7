"""Ranked search over notes and facts."""
