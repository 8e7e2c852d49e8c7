"""The engine: decisions, projections and queries."""
