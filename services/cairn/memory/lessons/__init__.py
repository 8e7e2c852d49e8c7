"""What was mined from notes: fixes, decisions and proposed rules."""
