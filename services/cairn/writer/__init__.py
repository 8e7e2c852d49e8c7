"""The one process that writes."""
