"""The MCP bridge."""
