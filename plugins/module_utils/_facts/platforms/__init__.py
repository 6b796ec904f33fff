"""CUDA, ROCm, DTK and PPU SDK installations."""
