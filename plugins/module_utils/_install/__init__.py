"""The one install mechanism."""
