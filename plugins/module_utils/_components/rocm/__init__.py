"""ROCm."""
