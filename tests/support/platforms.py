"""Hosts of each platform: Debian's real HIP at any prefix, and stand-ins for DTK and the PPU SDK."""

import os
import shlex
import shutil
from pathlib import Path

from support import cuda
from support.cache import cached
from support.commands import execute
from support.hosts import Host
from support.roots import debian_root, write_files

PACKAGES = ("ccache", "cmake", "hipcc", "liboam-dev", "librocm-smi-dev", "lmod", "patch", "rocm-cmake", "tcl")
SITE_ROCM = "/public/software/compiler/rocm/rocm-5.2.3"
MODULEFILES = "/public/software/modules"
DTK = "/opt/dtk-24.04.3"
PPU_SDK = "/usr/local/PPU_SDK"
_ROCM_PACKAGES = """
    hipcc libamdhip64-dev libamdhip64-5 libhsa-runtime-dev libhsa-runtime64-1 libamd-comgr-dev libamd-comgr2
    rocm-device-libs rocm-cmake librocm-smi-dev librocm-smi64-1 liboam-dev liboam1 libhsakmt-dev libhsakmt1 rocminfo
"""
_PCI_IDS = {"amd": (0x1002, 0x66A1, 0x0380), "hygon": (0x1D94, 0x54B7, 0x0B40), "alibaba": (0x1DED, 0x6001, 0x0302)}
_DTK_SCRIPT = """\
export DTKROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
export ROCM_PATH=$DTKROOT HYHAL_PATH=/opt/hyhal AMDGPU_TARGETS="gfx906;gfx926;gfx928"
export PATH=$DTKROOT/bin:$HYHAL_PATH/bin:$PATH LD_LIBRARY_PATH=$DTKROOT/lib:$LD_LIBRARY_PATH
"""
_PPU_SCRIPT = """\
export PPU_SDK=/usr/local/PPU_SDK
export PPU_HOME=$PPU_SDK CUDA_SDK=$PPU_SDK/CUDA_SDK CUDA_HOME=$PPU_SDK/CUDA_SDK CUDNN_HOME=$PPU_SDK/CUDA_SDK
export PATH=$CUDA_SDK/bin:$PPU_SDK/ppu-smi/bin:$PATH LD_LIBRARY_PATH=$CUDA_SDK/lib64:$LD_LIBRARY_PATH
echo "PPU SDK is ready"
"""


def hip_host(make_host, **options) -> Host:
    """With Debian's HIP 5.2 in /usr, and Lmod."""
    return make_host(packages=PACKAGES, **options)


def move_rocm(host: Host, prefix: str = SITE_ROCM, version: str | None = "5.2.3") -> None:
    """Afterwards nothing of ROCm is left in /usr."""
    tree = _rocm_tree()
    host.run(f"mkdir -p {shlex.quote(os.path.dirname(prefix))}")
    shutil.copytree(tree / "rocm", host.path(prefix), symlinks=True)
    host.run("xargs rm -f", input=(tree / "files").read_text())
    if version:
        host.write(f"{prefix}/.info/version", f"{version}-109\n")


def break_cmake_files(host: Host, prefix: str = SITE_ROCM) -> None:
    """Has HIP's CMake package name libamdhip64.so under /opt/rocm, as in a release that cannot be moved."""
    host.run(f"sed -i 's|${{_IMPORT_PREFIX}}|/opt/rocm/hip|' {prefix}/lib/*/cmake/hip/hip-targets-release.cmake")


def add_dtk(host: Host) -> None:
    """Hygon's layout around Debian's HIP, whose target.lst names more GPUs than the host has."""
    move_rocm(host, DTK, None)
    host.write(f"{DTK}/.info/rocm_version", "24.04.3\n")
    host.write(f"{DTK}/env.sh", _DTK_SCRIPT)
    host.write(f"{DTK}/bin/target.lst", "gfx906\ngfx926\ngfx928\n")
    host.write("/opt/hyhal/bin/hy-smi", "#!/bin/sh\necho 'DCU Temp AvgPwr'\n", 0o755)
    host.run(f"ln -s {DTK} /opt/dtk")
    add_gpu(host, "hygon", 90106)


def ppu_host(make_host, **options) -> Host:
    """Alibaba's layout around NVIDIA's nvcc."""
    host = make_host(binds={_cuda_sdk(): f"{PPU_SDK}/CUDA_SDK"}, **options)
    host.write(f"{PPU_SDK}/release.yaml", "version: 1.4.2-83b025\n")
    host.write(f"{PPU_SDK}/envsetup.sh", _PPU_SCRIPT)
    host.write(f"{PPU_SDK}/ppu-smi/bin/ppu-smi", "#!/bin/sh\necho 'PPU 0: PPU (UUID: GPU-019ea108)'\n", 0o755)
    host.run(f"ln -s {PPU_SDK}/CUDA_SDK /usr/local/cuda")
    host.add_pci_device(*_PCI_IDS["alibaba"])
    return host


def add_gpu(host: Host, vendor: str, gfx_target_version: int) -> None:
    """On the PCI bus and in the kernel's topology, after a CPU. No device node is made."""
    vendor_id, device_id, pci_class = _PCI_IDS[vendor]
    bus = int(host.add_pci_device(vendor_id, device_id, pci_class).split(":")[1], 16)
    nodes = "/sys/class/kfd/kfd/topology/nodes"
    host.run("mountpoint -q /sys/class || mount -t tmpfs -o mode=755 tmpfs /sys/class")
    host.write(f"{nodes}/0/properties", "cpu_cores_count 16\ngfx_target_version 0\n")
    numbers = {"gfx_target_version": gfx_target_version, "vendor_id": vendor_id, "location_id": bus << 8}
    host.write(f"{nodes}/{bus}/properties", "".join(f"{name} {value}\n" for name, value in numbers.items()))


def use_module_system(host: Host, name: str) -> None:
    """`lmod` or `modules`, which login shells alone set up, with the site's modulefiles."""
    if name == "lmod":
        host.write("/etc/lmod/modulespath", f"{MODULEFILES}\n")
        return
    # The two packages conflict, so this one is unpacked over Lmod.
    host.write("/tmp/modules.deb", _modules_package().read_bytes())
    host.run("rm -r /etc/profile.d/lmod.sh /usr/share/lmod && dpkg-deb --fsys-tarfile /tmp/modules.deb | tar -xhC /")
    host.write("/etc/profile.d/site.sh", f"module use {MODULEFILES}\n")


def add_modulefile(host: Host, name: str, *lines: str) -> None:
    host.write(f"{MODULEFILES}/{name}", "\n".join(["#%Module1.0", f"conflict {os.path.dirname(name)}", *lines, ""]))


def add_rocm_module(host: Host, name: str, prefix: str) -> None:
    add_modulefile(host, name, f"setenv ROCM_PATH {prefix}", f"prepend-path PATH {prefix}/bin")


def _rocm_tree() -> Path:
    def gather(folder: Path) -> None:
        layer, tree = debian_root(12, PACKAGES), folder / "rocm"
        lists = (path for name in _ROCM_PACKAGES.split() for path in layer.glob(f"var/lib/dpkg/info/{name}[:.]*list"))
        names = [name for path in lists for name in path.read_text().split() if name.startswith("/usr/")]
        files = [name for name in names if (path := layer / name[1:]).is_symlink() or path.is_file()]
        for name in files:
            copy = tree / name.removeprefix("/usr/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(layer / name[1:], copy, follow_symlinks=False)
        for name in ("bin/clang-15", "bin/clang++-15", "lib/clang", "lib/llvm-15"):
            (tree / name).symlink_to(f"/usr/{name}")
        (folder / "files").write_text("\n".join(files))

    return cached("moved-rocm-1", gather)


def _cuda_sdk() -> Path:
    def assemble(folder: Path) -> None:
        shutil.copytree(cuda.runfile_tree(), folder, symlinks=True, dirs_exist_ok=True, copy_function=os.link)
        write_files(folder, {"include/cudnn.h": "", "include/nccl.h": 'extern "C" int ncclGetVersion(int *);\n'})
        write_files(folder, {"lib64/nccl.c": "int ncclGetVersion(int *version) { return 0; }"})
        execute("cc", "-shared", "-fPIC", "-Wl,-soname,libnccl.so.2", "nccl.c", "-olibnccl.so.2", cwd=folder / "lib64")
        (folder / "lib64/libnccl.so").symlink_to("libnccl.so.2")

    return cached(f"ppu-2-{cuda.runfile_tree().name}", assemble)


def _modules_package() -> Path:
    def fetch(folder: Path) -> None:
        with Host(packages=PACKAGES, shares={folder: "/out"}) as host:
            host.run("cd /out && apt-get -o APT::Sandbox::User=root download environment-modules")

    return next(cached("environment-modules-12", fetch).glob("*.deb"))
