"""Read one text for its problem, cause and fix, or its decision."""
