"""Packages from Python indexes."""
