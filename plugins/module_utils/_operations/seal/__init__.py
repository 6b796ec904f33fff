"""Readies a host to become an image."""
