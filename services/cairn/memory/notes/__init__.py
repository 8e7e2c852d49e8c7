"""Versioned notes on both time axes."""
