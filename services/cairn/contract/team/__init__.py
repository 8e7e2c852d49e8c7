"""What a server for a team adds: access, audit, erasure and pushing."""
