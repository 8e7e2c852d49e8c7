"""Requests, responses, rejections and limits. No I/O."""
