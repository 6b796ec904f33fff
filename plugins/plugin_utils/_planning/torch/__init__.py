"""What a plan knows of PyTorch."""
