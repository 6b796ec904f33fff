"""Python packages from indexes."""
