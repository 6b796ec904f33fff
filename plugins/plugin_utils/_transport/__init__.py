"""Reaches a host, and moves files to and from it."""
