"""The controller's half of the build mechanism."""
