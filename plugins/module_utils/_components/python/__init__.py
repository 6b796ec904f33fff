"""The stack's Python."""
