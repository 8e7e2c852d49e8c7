"""The conversations that coding agents keep on disk."""
