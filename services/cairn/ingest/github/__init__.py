"""GitHub's issues, pull requests, discussions and Actions runs."""
