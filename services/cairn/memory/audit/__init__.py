"""Stamps on the two chains, and checking a workspace against them."""
