"""What is read on the user's machine to become notes."""
