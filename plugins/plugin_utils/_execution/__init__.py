"""Runs plans: the base of every action, approval, verification, rollback and upgrades."""
