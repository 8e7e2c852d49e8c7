"""Other tools' memories, for `cairn import`."""
