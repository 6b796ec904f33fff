"""Chooses Python packages with uv, and hands their files to hosts."""
