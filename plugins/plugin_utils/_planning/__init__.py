"""Turns a declaration and a host's facts into steps and problems."""
