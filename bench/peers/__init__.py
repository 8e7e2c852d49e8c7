"""Cairn beside other memory servers, driven the same way in one run."""
