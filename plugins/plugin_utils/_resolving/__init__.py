"""Resolves Python requirements for a plan, on the controller."""
