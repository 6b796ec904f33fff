"""PyTorch as something that is compiled against."""
