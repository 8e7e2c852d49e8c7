"""Find lessons in notes, with no model."""
