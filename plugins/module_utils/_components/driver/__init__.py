"""The GPU driver."""
