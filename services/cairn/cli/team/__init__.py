"""Commands for a server that a team shares, and for joining one."""
