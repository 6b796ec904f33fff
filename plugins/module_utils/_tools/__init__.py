"""Drives the host's own tools, and reads what they install."""
