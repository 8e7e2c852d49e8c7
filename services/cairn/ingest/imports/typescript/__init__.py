"""The database of the TypeScript Cairn."""
