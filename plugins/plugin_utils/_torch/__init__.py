"""PyTorch in a plan."""
