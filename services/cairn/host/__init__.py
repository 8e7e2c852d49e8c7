"""Roles put into processes: all in one, or one under gunicorn."""
