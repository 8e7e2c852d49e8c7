"""The soak of the Compose stack. docs/compose.md has the method."""
