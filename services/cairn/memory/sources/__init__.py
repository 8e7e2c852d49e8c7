"""What was ingested from where, and how far."""
