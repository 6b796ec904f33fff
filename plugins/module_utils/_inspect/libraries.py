"""Which library names belong to which GPU platform."""

from __future__ import annotations

import re

_STEMS = {
    "cuda": r"""
        cuda|cudart|cudadebugger|cublas(Lt|Mp)?|nvblas|cufft(w|Mp)?|curand|cusolver(Mg|Mp)?|cusparse(Lt)?|cudnn\w*
        |cutensor(Mg|net)?|custatevec|cudss|cufile(_rdma)?|cupti|cuinj64|nccl|nvshmem\w*|npp[a-z]{1,5}|nvjpeg(2k)?
        |nvrtc(-builtins)?|nvJitLink|nvfatbin|nvvm|nvToolsExt|nvcomp|nvcuvid|nvoptix|nvperf_\w+
        |nvidia-(ml|encode|ptxjitcompiler|nvvm)|nvinfer\w*|nvonnxparser|nvparsers|(torch|c10)_cuda\w*
    """,
    "rocm": r"""
        amdhip64|hip_hcc|galaxyhip|hiprtc(-builtins)?|hsa-runtime64|hsakmt|amd_comgr|amd_smi|rocm_smi64|rccl|MIOpen
        |(hip|roc)(blas|blaslt|fft|rand|solver|sparse|sparselt)|roctx64|roctracer64|rocprofiler[\w-]*|migraphx\w*
        |(torch|c10)_hip
    """,
    "ppu": r"hggc\w*|hg_wrapper|hgrtc\w*|ac(blas(Lt)?|dnn|fft|rand|solver|sparse)",
}
# auditwheel adds a hash to the name of each library that it copies into a wheel.
_SONAMES = {
    platform: re.compile(rf"lib({stems})(-[0-9a-f]{{8}})*\.so(\.\d+)*", re.VERBOSE)
    for platform, stems in _STEMS.items()
}
# Only these carry CUDA's own major version: CUDA 13 still has libcurand.so.10.
_NUMBERED_LIKE_CUDA = re.compile(r"lib(?:cudart|cublas|cublasLt|nvrtc|nvJitLink)(?:-[0-9a-f]{8})*\.so\.(\d\d?)\b")
_NAME_BEFORE_SUFFIX = re.compile(rb"(?<![A-Za-z0-9_])lib[\w-]+$")
_MAX_STEM_BYTES = 48


def platform_of(soname: str) -> str | None:
    """`cuda`, `rocm` or `ppu` for a GPU library, else None."""
    name = soname.rpartition("/")[2]
    return next((platform for platform, pattern in _SONAMES.items() if pattern.fullmatch(name)), None)


def cuda_major(sonames: list[str]) -> int | None:
    return max((int(found[1]) for found in map(_NUMBERED_LIKE_CUDA.match, sonames) if found), default=None)


def names_in(data: bytes, terminators: bytes) -> set[str]:
    """The GPU libraries whose file names end a string in `data`."""
    names = set()
    for suffix in re.finditer(rb"\.so(?:\.\d+)*(?=[" + terminators + rb"])", data):
        stem = _NAME_BEFORE_SUFFIX.search(data, max(suffix.start() - _MAX_STEM_BYTES, 0), suffix.start())
        name = (stem[0] + suffix[0]).decode() if stem else ""
        if name and platform_of(name):
            names.add(name)
    return names
