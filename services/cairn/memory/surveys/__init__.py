"""Reads over the whole store, for people: what the desk and the canvas show."""
