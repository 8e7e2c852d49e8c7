"""The one role that holds models and the vector matrix."""
