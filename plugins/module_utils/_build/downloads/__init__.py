"""What a project would download while it builds, and is given beforehand."""
