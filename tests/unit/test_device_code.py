from pathlib import Path
from typing import Any

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.architectures import in_order
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.device_code import parse_gpu
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support.binaries import Files, cuda_library, elf, fatbin, hip_library, wheel
from support.verdicts import runs_on


def report_of(folder: Path, files: Files) -> dict[str, Any]:
    return inspect(str(wheel(folder, files)))


@pytest.mark.parametrize(
    ("archs", "gpu", "code"),
    [
        ("sm_80", "sm_80", "sm_80"),
        ("sm_80", "sm_89", "sm_80"),
        ("sm_80 sm_86 sm_90", "sm_89", "sm_86"),
        ("sm_86", "sm_80", None),
        ("sm_89", "sm_90", None),
        ("sm_100", "sm_120", None),
        ("sm_80", "sm_87", None),
        ("sm_87", "sm_89", None),
        ("sm_87", "sm_87", "sm_87"),
        ("sm_90 sm_90a", "sm_90", "sm_90a"),
        ("sm_100a", "sm_103", None),
        ("sm_100f", "sm_103", "sm_100f"),
        ("sm_103f", "sm_100", None),
        ("compute_75", "sm_120", "compute_75"),
        ("compute_80", "sm_87", "compute_80"),
        ("compute_90", "sm_89", None),
        ("compute_90a", "sm_90", "compute_90a"),
        ("compute_90a", "sm_100", None),
        ("compute_100f", "sm_103", "compute_100f"),
        ("compute_100f", "sm_120", None),
        ("sm_80 compute_86", "sm_86", "sm_80"),
        ("sm_70 lto_80", "sm_80", None),
    ],
)
def test_chooses_nvidia_code_as_the_driver_does(tmp_path: Path, archs: str, gpu: str, code: str | None) -> None:
    verdict = runs_on(report_of(tmp_path, {"k.so": cuda_library(*archs.split())}), gpu)
    assert (verdict.code, verdict.runs, bool(verdict)) == (code, code is not None, code is not None)
    assert (code or archs.split()[0]) in verdict.reason


@pytest.mark.parametrize(
    ("targets", "gpu", "code"),
    [
        ("gfx906", "gfx906", "gfx906"),
        ("gfx906", "gfx908", None),
        ("gfx90a:xnack-", "gfx90a", "gfx90a:xnack-"),
        ("gfx90a:xnack-", "gfx90a:sramecc+:xnack+", None),
        ("gfx90a:xnack- gfx90a:xnack+", "gfx90a:xnack-", "gfx90a:xnack-"),
        ("gfx90a", "gfx90a:xnack+", "gfx90a"),
        ("gfx9-generic", "gfx906", "gfx9-generic"),
        ("gfx9-generic", "gfx908", None),
        ("gfx11-generic gfx1100 amdgcnspirv", "gfx1100", "gfx1100"),
        ("gfx906 amdgcnspirv", "gfx942", "amdgcnspirv"),
    ],
)
def test_chooses_amd_code_as_the_runtime_does(tmp_path: Path, targets: str, gpu: str, code: str | None) -> None:
    verdict = runs_on(report_of(tmp_path, {"k.so": hip_library(*targets.split())}), gpu, driver="6.8.5-custom")
    assert (verdict.code, verdict.runs) == (code, code is not None)


@pytest.mark.parametrize(
    ("gpu", "driver", "needs"),
    [
        ("sm_80", "525.60.13", None),
        ("sm_80", "520.61.05", "CUDA 12, which needs driver 525 or newer"),
        ("sm_80", "11.8", "CUDA 12, which needs driver 525 or newer"),
        ("sm_90", "550.54.14", "PTX 8.5 needs driver 555 or newer"),
        ("sm_90", "555.42", None),
        ("sm_90", " v12.5 ", None),
        ("sm_120", "560.35.05", "sm_120 GPU needs driver 570 or newer"),
        ("sm_120", "700.1", None),
        ("sm_107", "595.45.04", "sm_107 GPU needs driver 615 or newer"),
    ],
)
def test_machine_code_needs_the_major_version_and_ptx_the_minor_too(
    tmp_path: Path, gpu: str, driver: str, needs: str | None
) -> None:
    verdict = runs_on(report_of(tmp_path, {"k.so": cuda_library("sm_80", "compute_80")}), gpu, driver)
    assert verdict.runs == (needs is None)
    assert (needs or "code") in verdict.reason


@pytest.mark.parametrize(
    ("isa", "too_old", "branch"),
    [
        ("6.3", 396, 410),
        ("7.8", 515, 520),
        ("8.5", 550, 555),
        ("8.6", 560, 565),
        ("8.7", 565, 570),
        ("8.8", 570, 575),
        ("9.1", 580, 590),
        ("9.5", 610, 620),
    ],
)
def test_ptx_needs_the_driver_that_came_with_its_isa(tmp_path: Path, isa: str, too_old: int, branch: int) -> None:
    report = report_of(tmp_path, {"k.ptx": f".version {isa}\n.target sm_70\n"})
    assert f"needs driver {branch} or newer" in runs_on(report, "sm_70", f"{too_old}.10").reason
    assert runs_on(report, "sm_70", f"{branch}.10")


def test_a_wheel_with_a_library_for_each_cuda_runs_if_one_fits_both_gpu_and_driver(tmp_path: Path) -> None:
    old = cuda_library("sm_70", needed=["libcudart.so.11.0"])
    new = cuda_library("sm_70", "sm_80", needed=["libcudart.so.12"])
    report = report_of(tmp_path, {"old.so": old, "new.so": new})
    partly = runs_on(report, "sm_70", "470.82")
    assert (partly.runs, partly.binaries_without_code) == (True, ["new.so"])
    assert "new.so" in partly.reason
    assert not runs_on(report, "sm_80", "470.82")
    assert runs_on(report, "sm_80", "535.1").binaries_without_code == ["old.so"]


def test_host_code_that_nvcc_compiled_needs_no_particular_gpu(tmp_path: Path) -> None:
    cubin = fatbin("sm_52", payload=elf())
    ptx = fatbin("compute_52", payload=b".version 8.5\n.target sm_52\n.address_size 64\n")
    report = report_of(tmp_path, {"b.so": elf({".nv_fatbin": cubin + ptx})})
    assert (report["accelerator"], report["empty_archs"]) == ("cuda", ["sm_52", "compute_52"])
    assert runs_on(report, "sm_90", "525.60.13").reason.startswith("It holds no kernels")


def test_bindings_depend_on_the_cuda_that_they_link(tmp_path: Path) -> None:
    report = report_of(tmp_path, {"b.so": elf(needed=["libcublas.so.13", "libcurand.so.10"])})
    assert runs_on(report, "sm_86", "580.65.06")
    assert "needs driver 580" in runs_on(report, "sm_86", "570.1").reason
    assert "no longer supports sm_70" in runs_on(report, "sm_70").reason


@pytest.mark.parametrize(
    ("files", "gpus"),
    [
        ({"cpu.so": elf()}, "sm_80 gfx906 ppu"),
        ({"k.so": cuda_library("sm_80")}, "sm_80"),
        ({"k.so": hip_library("gfx906")}, "gfx906"),
        ({"k.so": cuda_library("sm_80"), "h.so": hip_library("gfx906")}, "sm_80 gfx906"),
        ({"k.so": cuda_library("sm_80"), "h.so": elf(needed=["libamdhip64.so.6"])}, "sm_80 gfx906"),
        ({"k.so": elf({".hggc_fatbin": b"?"}, needed=["libcudart.so.12"])}, "ppu"),
        ({"jit.cu": ""}, "sm_80 ppu"),
        ({"k.so": elf({".nv_fatbin": b"unreadable"})}, ""),
        ({"k.so": cuda_library("sm_80")[:100]}, ""),
    ],
)
def test_platforms_do_not_mix(tmp_path: Path, files: Files, gpus: str) -> None:
    report = report_of(tmp_path, files)
    assert [gpu for gpu in ("sm_80", "gfx906", "ppu") if runs_on(report, gpu)] == gpus.split()


@pytest.mark.parametrize(
    ("text", "gpu"),
    [
        *[("8.6", "sm_86"), ("86", "sm_86"), (" SM_90a ", "sm_90"), ("12.0", "sm_120"), ("100", "sm_100")],
        *[("8.6+PTX", "sm_86"), ("gfx90a", "gfx90a"), ("PPU", "ppu")],
    ],
)
def test_accepts_the_usual_spellings(text: str, gpu: str) -> None:
    assert parse_gpu(text) == gpu


@pytest.mark.parametrize(("gpu", "driver"), [("A100", None), ("sm_8", None), ("gfx", None), ("sm_80", "latest")])
def test_refuses_other_spellings(tmp_path: Path, gpu: str, driver: str | None) -> None:
    with pytest.raises(StackError, match=f"'{driver or gpu}' is not a"):
        runs_on(report_of(tmp_path, {}), gpu, driver)


def test_orders_architectures_by_age() -> None:
    for archs in (["sm_90", "sm_90a", "sm_100", "compute_75"], ["gfx906", "gfx90a", "gfx942", "gfx1030"]):
        assert in_order(reversed(archs)) == archs
