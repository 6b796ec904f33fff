"""apt and dnf."""
