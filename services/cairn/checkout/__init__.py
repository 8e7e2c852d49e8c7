"""What Cairn reads from the user's working tree."""
