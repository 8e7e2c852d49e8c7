"""Erasing text from the log and from all that was made of it."""
