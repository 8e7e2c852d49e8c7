"""From one note to what it names and says. No I/O."""
