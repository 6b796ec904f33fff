"""One file or package for each component, and their registry."""
