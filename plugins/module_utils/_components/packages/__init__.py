"""System packages."""
