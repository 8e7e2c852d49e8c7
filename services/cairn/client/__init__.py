"""Transport to a local or remote server. Imports the standard library only."""
