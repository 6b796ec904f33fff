"""A platform that the host has already."""
