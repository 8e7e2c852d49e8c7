"""Put Cairn into the settings of agent clients, and take it out again."""
