"""Runs a package's own tests against its wheel, and sorts the failures."""
