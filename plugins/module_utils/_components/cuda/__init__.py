"""The CUDA toolkit."""
