"""Modules that work on a whole prefix or host."""
