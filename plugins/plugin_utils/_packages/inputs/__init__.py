"""The files in which people list Python packages."""
