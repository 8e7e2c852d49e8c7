"""The brief: what an agent is told before it asks."""
