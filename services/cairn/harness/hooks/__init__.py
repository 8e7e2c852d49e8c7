"""What an agent's client runs by itself: hooks and the status line. Each import here delays a prompt."""
