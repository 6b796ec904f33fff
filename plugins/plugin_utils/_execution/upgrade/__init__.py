"""Rolling upgrades."""
