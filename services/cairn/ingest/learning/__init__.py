"""Facts that a repository states about itself, for `cairn learn`."""
