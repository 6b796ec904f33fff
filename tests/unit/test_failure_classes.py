import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._build.package_tests.classes import classify, message_of


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("ImportError: cannot import name 'rms_norm' from 'demo.kernels'", "import-error"),
        ("ModuleNotFoundError: No module named 'parameterized'", "import-error"),
        ("ModuleNotFoundError: No module named 'tritonclient'", "import-error"),
        ("ModuleNotFoundError: No module named '_turbomind'", "missing-so"),
        ("ModuleNotFoundError: No module named 'flash_attn_2_cuda'", "missing-so"),
        ("ImportError: cannot import name '_C' from 'demo'", "missing-so"),
        ("ImportError: libcudart.so.12: cannot open shared object file: No such file or directory", "missing-so"),
        ("ModuleNotFoundError: No module named 'triton'", "triton"),
        ("triton.compiler.errors.CompilationError: at 12:4:", "triton"),
        ("RuntimeError: cannot load /tmp/cache/add_kernel.ptx", "triton"),
        ("RuntimeError: cuDNN error: CUDNN_STATUS_NOT_SUPPORTED", "vendor-library"),
        ("RuntimeError: CUDA error: operation not supported when calling `cusparseSpMM(handle)`", "vendor-library"),
        ("AssertionError: Tensor-likes are not close!", "precision"),
        ("AssertionError: results are not close enough, max difference 0.03", "precision"),
        ("RuntimeError: CMake 3.26 or higher is required.  You are running version 3.16.3", "cmake-too-old"),
        ("AssertionError: assert 'triton' == 'torch'", "other"),
        ("ValueError: dtype int4 is not supported", "other"),
    ],
)
def test_classifies(message, expected):
    assert classify(message).id == expected


def test_the_last_exception_speaks():
    report = "    import a\nE   ImportError: a\n\nDuring handling:\n    raise\nE   ValueError: b\nE     more\n"
    assert message_of(report) == "ValueError: b\nmore"
