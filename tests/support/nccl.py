"""A miniature of NCCL's source, and an nvcc that costs nothing."""

import sys
from pathlib import Path

from support import binaries
from support.roots import write_files

VERSION = "2.22.3"
# Checked against Makefile, src/Makefile and makefiles/common.mk of 2.22.3.
_MAKEFILE = """\
BUILDDIR ?= $(abspath ./build)
CUDA_HOME ?= /usr/local/cuda
PREFIX ?= /usr/local
NVCC_GENCODE ?= -gencode=arch=compute_70,code=sm_70 -gencode=arch=compute_90,code=sm_90
include makefiles/version.mk
NAME = libnccl.so.$(NCCL_MAJOR).$(NCCL_MINOR).$(NCCL_PATCH)
src.lib:
\tmkdir -p $(BUILDDIR)/include $(BUILDDIR)/lib/pkgconfig
\tcp src/nccl.h $(BUILDDIR)/include
\techo prefix=$(PREFIX) > $(BUILDDIR)/lib/pkgconfig/nccl.pc
\t$(CUDA_HOME)/bin/nvcc $(NVCC_GENCODE) -c -o $(BUILDDIR)/device.o
\t$(CC) -shared -fPIC -Wl,-soname,libnccl.so.2 src/init.c $(BUILDDIR)/device.o -o $(BUILDDIR)/lib/$(NAME)
\tln -sf $(NAME) $(BUILDDIR)/lib/libnccl.so.2
\tln -sf libnccl.so.2 $(BUILDDIR)/lib/libnccl.so
"""
_NVCC = """#!{python}
import re, subprocess, sys
if "--version" in sys.argv:
    sys.exit(print("Cuda compilation tools, release 12.6, V12.6.85"))
code = b"".join({code}[arch] for arch in re.findall(r",code=(\\w+)", " ".join(sys.argv)))
source = '__attribute__((used, section(".nv_fatbin"))) const unsigned char code[] = {{%s}};' % str(list(code))[1:-1]
sys.exit(subprocess.run(["cc", "-c", "-xc", "-", "-o", sys.argv[-1]], input=source.encode()).returncode)
"""


def write_miniature(folder: Path, version: str = VERSION) -> Path:
    numbers = dict(zip(("NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"), version.split("."), strict=True))
    code = "{}{:0>2}{:0>2}".format(*numbers.values())
    macros = "".join(f"#define {name} {number}\n" for name, number in numbers.items())
    files = {
        "Makefile": _MAKEFILE,
        "makefiles/version.mk": "".join(f"{name} := {number}\n" for name, number in numbers.items()),
        "src/nccl.h": macros + 'extern "C" int ncclGetVersion(int *version);\n',
        "src/init.c": f"int ncclGetVersion(int *version) {{ *version = {code}; return 0; }}\n",
    }
    write_files(folder, files)
    return folder


def write_toolkit(folder: Path, python: str = sys.executable) -> Path:
    """Its nvcc ignores the source, and writes an object with code for the targets asked for."""
    code = {arch: binaries.fatbin(arch) for arch in ("sm_70", "sm_80", "sm_90", "compute_80")}
    write_files(folder, {"bin/nvcc": _NVCC.format(python=python, code=code), "include/cuda_runtime.h": ""})
    (folder / "bin/nvcc").chmod(0o755)
    return folder
