"""Resolves pip requirements with uv, as part of a plan."""
