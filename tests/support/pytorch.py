"""The real PyTorch for CUDA, installed once and lent to each test's own environment."""

from pathlib import Path

from support.cache import cached
from support.commands import execute
from support.projects import light_python

TORCH = "torch==2.14.1"


def python_with_torch(folder: Path) -> Path:
    def install(venv: Path) -> None:
        execute(light_python(venv), "-m", "pip", "install", "--no-compile", "--no-cache-dir", TORCH, "numpy")

    [packages] = cached(TORCH.replace("==", "-"), install).glob("lib/*/site-packages")
    python = light_python(folder)
    (next(folder.glob("lib/*/site-packages")) / "torch.pth").write_text(f"{packages}\n")
    return python
