"""A ROCm that costs nothing: its hipcc ignores the source, and links a program with code for the targets asked for."""

import sys
from pathlib import Path

from support.commands import execute
from support.roots import write_files

# The program ends as one does that finds no GPU.
HIPCC = f"""#!{sys.executable}
import struct, subprocess, sys
targets = [word.partition("=")[2] for word in sys.argv if word.startswith("--offload-arch=")] or ["gfx906"]
ids = [f"hipv4-amdgcn-amd-amdhsa--{{target}}".encode() for target in targets]
code_at = 32 + sum(24 + len(each) for each in ids)
table = b"".join(struct.pack("<QQQ", code_at, 4, len(each)) + each for each in ids)
bundle = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + table + b"code"
source = '''
__attribute__((used, section(".hip_fatbin"))) const unsigned char code[] = {{%s}};
int ncclGetVersion(int *version) {{ *version = 21304; return 0; }}
int main(void) {{ return 77; }}
''' % ",".join(map(str, bundle))
flags = [word for word in sys.argv if word.startswith(("-shared", "-fPIC", "-Wl,"))]
output = sys.argv[sys.argv.index("-o") + 1]
sys.exit(subprocess.run(["cc", *flags, "-xc", "-", "-o", output], input=source.encode()).returncode)
"""
RCCL = "2.13.4"


def write(folder: Path, version: str) -> Path:
    """With an RCCL for gfx906. A folder whose name starts with dtk passes for Hygon's."""
    write_files(folder, {"bin/hipcc": HIPCC, ".info/version": version, "include/rccl/rccl.h": ""})
    (folder / "bin/hipcc").chmod(0o755)
    (folder / "lib").mkdir()
    execute(folder / "bin/hipcc", "-shared", "-fPIC", "-Wl,-soname,librccl.so.1", "-o", folder / "lib/librccl.so.1")
    (folder / "lib/librccl.so").symlink_to("librccl.so.1")
    return folder
