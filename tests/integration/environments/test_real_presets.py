"""The presets' Python packages, from the real index. NVIDIA's sdists download when built, so they are only read."""

import json
import os
import re
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from ansible_collections.gpufleet.stack.plugins.module_utils._facts.distributions import name_of
from ansible_collections.gpufleet.stack.plugins.module_utils._net.pip_settings import pip_settings
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.call import Artifact
from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages import tasks
from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages.needs import PipNeed
from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages.release_files import ReleaseFiles
from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages.resolution import Sequential
from support.cache import cache_root
from support.command_line import document
from support.local import in_prefix
from support.nvidia_libraries import write_wheel
from support.planning import any_python_host, plan
from support.playbooks import REPOSITORY
from support.registry_wheels import registry_wheel
from support.resolving import resolving, survey, versions

pytestmark = pytest.mark.slow

PRESETS = {path.stem: yaml.safe_load(path.read_text()) for path in sorted(REPOSITORY.glob("catalog/presets/*.yml"))}
WITH_PACKAGES = [name for name, each in PRESETS.items() if {"gpufleet_pip", "gpufleet_wheels"} & set(each["variables"])]
# The stub of 0.11.0 lists no requirements, and that of 0.16.0 those for Windows. These are the last previews of each.
TENSORRT_LLM_STUBS = {"0.11.0": "0.11.0.dev2024062500", "0.16.0": "0.16.0.dev2024121000", "1.2.1": "1.2.1"}
OLD_NVIDIA = {"cuda-python": "<13", "pynvml": "<12", "numpy": "<2"}
EXPECTED = {
    "lmdeploy-0.3-ppu": {"triton": "==2.2.*", "transformers": "==4.38.2", "peft": "==0.9.0"},
    "pytorch-2.14": {"torch": "==2.14.1", "cuda-toolkit": "==13.0.*"},
    "tensorrt-llm-0.11": {**OLD_NVIDIA, "torch": "==2.3.1", "transformers": "==4.42.4", "tensorrt-cu12": "==10.1.0"},
    "tensorrt-llm-0.16": {**OLD_NVIDIA, "torch": "==2.5.1", "torchvision": "==0.20.1", "transformers": "==4.45.1"},
    "tensorrt-llm-1.2": {"torch": "==2.9.1", "transformers": "==4.57.3", "cuda-python": "==13.*", "numpy": "<2"},
    "triton-3.1": {"torch": "==2.5.1", "triton": "==3.1.0", "cmake": "<4"},
    "triton-3.8": {"torch": "==2.14.*", "triton": "==3.8.0"},
}


def loosened(metadata: str) -> str:
    """As lmdeploy's recipe leaves its requirements."""
    return re.sub(r"(?m)^(Requires-Dist: (?:torch|triton)) [<>=][^;\n]*", r"\1", metadata)


def requirements_of(wheel: Path, edit=str) -> list[str]:
    [info] = (each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info"))
    return re.findall(r"(?m)^Requires-Dist: (.*)", edit((info / "METADATA").read_text()))


class RealIndex:
    def __init__(self, folder: Path):
        self.resolving, self.vendor = resolving(folder), folder / "vendor"
        self.vendor.mkdir()
        own = pip_settings(sys.executable, os.environ)
        self.settings = {name: own[name] for name in ("index-url", "default-index-url", "cert", "proxy") if name in own}
        self.env = self.resolving.environment(self.settings)
        # No registry has the PPU's torch. One that is built from source requires no Triton and nothing of NVIDIA's.
        write_wheel(self.vendor, "torch", "2.5.1+ppu1.4.2", "py3-none-any", {})
        for version in ("0.11.0", "1.2.1"):
            metadata = "".join(f"Requires-Dist: {each}\n" for each in self.of_tensorrt_llm(version))
            write_wheel(self.vendor, "tensorrt_llm", version, "py3-none-any", {}, metadata)

    def of_tensorrt_llm(self, version: str) -> list[str]:
        task, store = tasks.translate(PipNeed([]), survey(self.settings), None).task, self.resolving.store
        files = ReleaseFiles(store, {}, self.env, task, [], store)
        return files.requirements(files.sdists("tensorrt-llm")[TENSORRT_LLM_STUBS[version]])

    def of_build(self, name: str, version: str) -> list[str]:
        if name == "lmdeploy":
            return requirements_of(registry_wheel(f"lmdeploy=={version}"), loosened)
        return self.of_tensorrt_llm(version) if name == "tensorrt-llm" else [f"{name}=={version}"]

    def resolve(self, preset: str, **changes) -> tuple[dict, list[str]]:
        """The packages of its environment, and the warnings. `changes` are to each need."""
        steps, python = planned(preset)
        sequence, warnings = Sequential(), []
        for step in (each for each in steps if each.module in ("pip_packages", "build_wheel")):
            [need] = step.downloads.pip
            asked = self.of_build(step.build.name, step.build.version) if step.build else need.requirements
            links = [str(self.vendor)] if "+ppu" in str(asked) or "tensorrt" in str(need.requirements) else []
            resolution = sequence.resolve(self.resolving, self._need(need, asked, links, changes), self.host(python))
            assert versions(resolution)
            warnings += resolution["warnings"]
        return sequence.chosen, warnings

    def host(self, python: str) -> dict:
        return survey(self.settings, f"{python}.14")

    @staticmethod
    def _need(need: PipNeed, asked: list[str], links: list[str], changes: dict) -> PipNeed:
        from_stack = [*need.provided, *([] if need.requirements else ["tensorrt", "mpi4py"])]
        asked = [text for text in asked if name_of(text) not in from_stack]
        return replace(need, requirements=asked, links=links, provided=from_stack, **changes)

    def accepts_torch(self, chosen: dict) -> bool:
        """transformers names the torch that it works with only in an extra, and turns any other off."""
        file = Artifact(chosen["transformers"]["url"], chosen["transformers"]["sha256"], "url")
        listed = map(Requirement, requirements_of(self.resolving.store.obtain(file, {}, self.env).path))
        [wanted] = (each for each in listed if each.name == "torch" and each.marker.evaluate({"extra": "torch"}))
        return chosen["torch"]["version"] in wanted.specifier


def planned(preset: str) -> tuple[list, str]:
    """The steps, and the version of Python."""
    # In place of the torch that only its maker's index has, the same release for CUDA 12.
    pip = json.loads(json.dumps(PRESETS[preset]["variables"].get("gpufleet_pip")).replace("+cu130", ""))
    made = plan({"preset": preset, "accept_eula": True, "platform": None, "pip": pip}, any_python_host())
    assert made.unresolved == []
    return made.steps, PRESETS[preset]["variables"].get("gpufleet_python", {}).get("version", "3.10")


def unexpected(chosen: dict, expected: dict[str, str]) -> dict[str, str]:
    found = {name: chosen[name]["version"] for name in expected}
    return {name: version for name, version in found.items() if version not in SpecifierSet(expected[name])}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return RealIndex(tmp_path_factory.mktemp("index"))


@pytest.mark.parametrize("preset", WITH_PACKAGES)
def test_a_preset_resolves_to_releases_that_fit_each_other(index, preset):
    chosen, warnings = index.resolve(preset)

    assert unexpected(chosen, EXPECTED[preset]) == {}
    assert set(warnings) <= {"nvidia-modelopt has no extra torch."}  # 1.2.1 asks for it.
    assert "transformers" not in chosen or index.accepts_torch(chosen)


@pytest.mark.parametrize("preset", [name for name, each in PRESETS.items() if "constraints" in each])
def test_its_constraints_are_enough_where_an_index_tells_no_upload_times(index, preset):
    chosen, _ = index.resolve(preset, as_of="")

    assert unexpected(chosen, EXPECTED[preset]) == {}
    assert index.accepts_torch(chosen)


def test_left_to_itself_tensorrt_llm_0_11_gets_a_transformers_that_refuses_its_torch(index):
    assert not index.accepts_torch(index.resolve("tensorrt-llm-0.11", as_of="", of_preset=[])[0])


def test_the_date_alone_mends_that(index):
    assert index.accepts_torch(index.resolve("tensorrt-llm-0.11", of_preset=[])[0])


@pytest.mark.parametrize(("preset", "version"), [("tensorrt-llm-0.16", "0.16.0"), ("tensorrt-llm-1.2", "1.2.1")])
def test_tensorrt_llm_accepts_the_presets_tensorrt(index, preset, version):
    [wanted] = (Requirement(each) for each in index.of_tensorrt_llm(version) if name_of(each) == "tensorrt")
    assert PRESETS[preset]["variables"]["gpufleet_tensorrt"]["version"] in wanted.specifier


def test_tensorrt_llm_0_16_is_built_with_the_torch_that_it_runs_with(index):
    """Its extra `devel` is made from requirements-dev.txt, which its script installs."""
    steps, python = planned("tensorrt-llm-0.16")
    [step] = (each for each in steps if each.module == "build_wheel")
    listed = [text.partition(";")[0] for text in index.of_tensorrt_llm("0.16.0") if name_of(text) != "tensorrt"]
    need = PipNeed([*step.build.requirements, *listed], of_preset=step.pip_constraints, as_of=step.build.day)

    resolution = index.resolving.resolve(need, index.host(python))

    assert versions(resolution)["torch"] == index.resolve("tensorrt-llm-0.16")[0]["torch"]["version"]


@pytest.mark.conda
def test_the_real_lmdeploy_loads_both_engines_with_the_presets_pins(controller, local_host, prefix, tmp_path):
    """Upstream's own wheel stands for the build, and the public torch for the vendor's."""
    preset, released = PRESETS["lmdeploy-0.3-ppu"], registry_wheel("lmdeploy==0.3.0")
    (tmp_path / "source").mkdir()
    listed = [
        text for text in requirements_of(released) if "extra" not in text and name_of(text) not in ("torch", "triton")
    ]
    [torch], [limits] = preset["variables"]["gpufleet_pip"], preset["constraints"]
    engines = ["lmdeploy.turbomind", "lmdeploy.pytorch.engine", "lmdeploy.pytorch.kernels"]
    wheel = {"name": "lmdeploy", "recipe": "none", "path": tmp_path / "source", "checks": {"imports": engines}}
    stack = {
        "gpufleet_store": cache_root() / "lmdeploy-store",
        "gpufleet_download": "controller",
        "gpufleet_preset": "lmdeploy-0.3-ppu",
        **dict.fromkeys(("gpufleet_platform", "gpufleet_packages", "gpufleet_mpi")),
        "gpufleet_python": {"version": "3.10"},
        # The public torch asks for Triton 3.1, which it takes a later entry to overrule.
        "gpufleet_pip": [{"name": [torch.partition("+")[0], *listed], "imports": []}, {"name": limits["needs"]}],
        "gpufleet_wheels": [{**wheel, "label": None, "dependencies": False, "command": ["cp", released, "{output}"]}],
    }

    document(controller, "apply", "-i", controller.inventory({"host": local_host}, stack), status=0)

    script = f"import {', '.join(engines)}, _turbomind, transformers; print(transformers.is_torch_available())"
    assert in_prefix(prefix, f"python -c '{script}'", env=controller.environment).endswith("True")
