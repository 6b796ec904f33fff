"""The real ccache before the real nvcc: it hits, and never with an object that the compiler would not have made."""

import os
import re

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._build import stand_ins
from ansible_collections.gpufleet.stack.plugins.module_utils._build.compiler_cache import CompilerCache
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import cuda, projects
from support.commands import execute

pytestmark = pytest.mark.conda

SOURCE = '#ifndef __CUDA_ARCH__\n#include "host.h"\n#endif\n' + projects.KERNEL
TORCH_FLAGS = ("--generate-dependencies-with-compile", "--dependency-output", "a.o.d")


@pytest.fixture
def compile_in(tmp_path):
    """Compiles in a tree of that name. Returns whether ccache hit, the architectures, and the host code's text."""

    def compile_in(tree, text="one", flags=(), targets=(), **variables):
        folder, log = tmp_path / tree, tmp_path / f"{tree}.log"
        folder.mkdir()
        (folder / "a.cu").write_text(SOURCE)
        (folder / "host.h").write_text(f'const char *text() {{ return "text:{text}"; }}\n')
        for name in ("a.cu", "host.h"):
            os.utime(folder / name, (0, 0))
        env = {"PATH": f"{projects.build_tools()}:/usr/bin:/bin", "CCACHE_STATSLOG": str(log), **variables}
        cache = CompilerCache(str(projects.build_tools() / "ccache"), tmp_path / "cache", [])
        corrections = stand_ins.Corrections(targets, known=[75, 80, 90])
        env = stand_ins.enable(env, folder, str(cuda.runfile_tree() / "bin/nvcc"), cache, corrections)
        execute("sh", "-c", 'nvcc "$@"', "sh", "-c", folder / "a.cu", "-o", "a.o", *flags, cwd=folder, env=env)
        found = re.search(rb"text:(\w+)", (folder / "a.o").read_bytes()).group(1).decode()
        return "cache_hit" in log.read_text(), inspect(folder / "a.o")["sass"], found

    return compile_in


def test_flags_in_nvccs_variables_count(compile_in):
    assert compile_in("a", NVCC_APPEND_FLAGS="-arch=sm_80") == (False, ["sm_80"], "one")
    assert compile_in("b", NVCC_APPEND_FLAGS="-arch=sm_80") == (True, ["sm_80"], "one")
    assert compile_in("c", NVCC_APPEND_FLAGS="-arch=sm_90") == (False, ["sm_90"], "one")


def test_ccache_sees_the_architectures_that_are_really_compiled(compile_in):
    flags = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (75, 80, 90)]
    outcomes = [
        compile_in(tree, flags=flags, targets=[f"sm_{number}"])
        for tree, number in zip("abc", (80, 90, 80), strict=True)
    ]
    assert outcomes == [(False, ["sm_80"], "one"), (False, ["sm_90"], "one"), (True, ["sm_80"], "one")]


@pytest.mark.parametrize("flags", [(), TORCH_FLAGS])
def test_a_change_that_only_the_host_side_sees_counts(compile_in, flags):
    outcomes = [compile_in(tree, text, flags) for tree, text in (("a", "one"), ("b", "two"), ("c", "one"))]
    assert [(hit, text) for hit, _, text in outcomes] == [(False, "one"), (False, "two"), (True, "one")]
