"""AMD's real RCCL source, and miniature trees with the CMake interface of each of its generations."""

import re
import shlex
from pathlib import Path

from support.debian_sources import debian_source
from support.hosts import Host
from support.platforms import DTK
from support.roots import write_files


def real_source() -> Path:
    """The tag rocm-5.4.3."""
    return debian_source("rccl")


def trim_patch(folder: Path) -> Path:
    """With BUILD_ALLREDUCE_ONLY, it leaves 9 of the 504 variants of AllReduce."""
    name = "src/collectives/device/all_reduce.cu"
    lines = [f"--- a/{name}", f"+++ b/{name}", "@@ -11 +11 @@", "-IMPL_COLL_R(AllReduce);"]
    path = folder / "trim.patch"
    path.write_text("\n".join([*lines, "+IMPL_COLL3(AllReduce, Sum, float, ncclFloat32);", ""]))
    return path


def miniature(generation: str) -> dict[str, str]:
    """One kernel and ncclGetVersion, configured as the source of that ROCm release is."""
    version, before, after = _GENERATIONS[generation]
    major, minor, patch = map(int, version.split("."))
    code = major * (1000 if minor <= 8 else 10000) + minor * 100 + patch
    return {
        "CMakeLists.txt": before + _LIBRARY + after,
        "makefiles/version.mk": f"NCCL_MAJOR   := {major}\nNCCL_MINOR   := {minor}\nNCCL_PATCH   := {patch}\n",
        "install.sh": "#!/bin/sh\nCXX=/opt/rocm/bin/hcc cmake -DCMAKE_INSTALL_PREFIX=/opt/rocm .\n",
        "src/rccl.h": 'extern "C" int ncclGetVersion(int *version);\n',
        "src/init.cpp": (
            "#include <hip/hip_runtime.h>\n__global__ void reduce(float *x) { x[0] += x[1]; }\n"
            f'extern "C" int ncclGetVersion(int *version) {{ *version = {code}; return 0; }}\n'
        ),
    }


def write_miniature(folder: Path, generation: str) -> Path:
    write_files(folder, miniature(generation))
    return folder


def add_to_dtk(host: Host) -> None:
    """A library of its own in the stand-in DTK, for gfx906."""
    host.write("/tmp/init.cpp", miniature("5.7")["src/init.cpp"])
    flags = f"--offload-arch=gfx906 -shared -fPIC -L{DTK}/lib/x86_64-linux-gnu -Wl,-soname,librccl.so.1"
    host.run(f"cd {DTK}/lib && . ../env.sh && hipcc {flags} /tmp/init.cpp -o librccl.so.1.0")
    host.run(f"cd {DTK}/lib && ln -s librccl.so.1.0 librccl.so.1 && ln -s librccl.so.1 librccl.so")


def holds(host: Host, library: str) -> set[str]:
    """The targets that a library's offload bundles name."""
    return set(re.findall(r"gfx\w+", host.run(f"grep -a -o 'amdgcn-amd-amdhsa--gfx[0-9a-f]*' {library}").stdout))


def version_code(host: Host, user: str, setup: str) -> int:
    """What the library that a login shell finds after `setup` answers."""
    host.write("/tmp/version.py", _ASK_VERSION)
    return int(host.run(f"bash -lc {shlex.quote(f'{setup} && python3 /tmp/version.py')}", user=user).stdout)


_ASK_VERSION = """
import ctypes
code = ctypes.c_int()
ctypes.CDLL("librccl.so.1").ncclGetVersion(ctypes.byref(code))
print(code.value)
"""
_LIBRARY = """
find_package(hip REQUIRED)
add_library(rccl SHARED src/init.cpp)
set_target_properties(rccl PROPERTIES SOVERSION 1 VERSION 1.0)
target_link_libraries(rccl PRIVATE hip::device)
"""
_INSTALL = "install(TARGETS rccl DESTINATION {0}lib)\ninstall(FILES src/rccl.h DESTINATION {0}include)\n"
# Each follows the CMakeLists.txt of that ROCm release's RCCL.
_GENERATIONS = {
    "3.3": (
        "2.5.7",
        """
cmake_minimum_required(VERSION 2.8.12)
set(CMAKE_INSTALL_PREFIX "/opt/rocm" CACHE PATH "")
project(rccl CXX)
if(NOT CMAKE_CXX_COMPILER MATCHES "/hcc$")
  message(FATAL_ERROR "This source is for hcc")
endif()
set(AMDGPU_TARGETS gfx900;gfx906;gfx908 CACHE STRING "")
set(GPU_TARGETS ${AMDGPU_TARGETS})
find_package(ROCM REQUIRED PATHS /opt/rocm)
list(APPEND CMAKE_PREFIX_PATH /opt/rocm /opt/rocm/hip /opt/rocm/hcc)
""",
        _INSTALL.format("rccl/"),
    ),
    "5.2": (
        "2.12.10",
        """
cmake_minimum_required(VERSION 3.5)
project(rccl CXX)
find_package(ROCM 0.7.3 REQUIRED CONFIG PATHS /opt/rocm)
set(AMDGPU_TARGETS gfx803;gfx900 CACHE STRING "")
set(GPU_TARGETS ${AMDGPU_TARGETS})
""",
        _INSTALL.format(""),
    ),
    "5.7": (
        "2.17.1",
        """
cmake_minimum_required(VERSION 3.5)
project(rccl CXX)
set(AMDGPU_TARGETS gfx803;gfx900 CACHE STRING "" FORCE)
set(GPU_TARGETS ${AMDGPU_TARGETS})
""",
        _INSTALL.format(""),
    ),
    "7.0": (
        "2.26.6",
        """
cmake_minimum_required(VERSION 3.16)
if(DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER $ENV{CXX})
else()
  set(CMAKE_CXX_COMPILER $ENV{ROCM_PATH}/bin/amdclang++)
endif()
project(rccl CXX)
unset(AMDGPU_TARGETS CACHE)
set(GPU_TARGETS gfx803;gfx900 CACHE STRING "")
if(NOT EXPLICIT_ROCM_VERSION)
  file(READ ${ROCM_PATH}/.info/version rocm_version)
endif()
option(ENABLE_MSCCLPP "" ON)
if(ENABLE_MSCCLPP OR NOT FETCHCONTENT_FULLY_DISCONNECTED)
  message(FATAL_ERROR "Here the real source downloads")
endif()
""",
        _INSTALL.format(""),
    ),
}
