"""A tree that is ready to build in: its venv, its environment, and the values of the recipe's placeholders."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path
from typing import Mapping, Sequence

from .._base import gpu_targets
from .._base.errors import StackError
from .._base.files import write_text
from .._base.names import normal_name
from .._base.redact import redact_text
from .._base.versions import series
from .._facts.distributions import name_of
from .._facts.platforms.description import Platform
from .._facts.platforms.languages import CUDA
from .._runtime import current_python
from .._tools import pip, requirement_files
from .._tools.cuda_layout import STATIC, lacks_library
from . import driver_stub, git, pep517, placeholders, stand_ins
from .build_files import BuildFiles
from .build_venv import BuildVenv, Choosing
from .compiler_cache import CompilerCache
from .downloads.placing import Placed
from .extensions import Extension
from .runner import Command, Runner
from .spec import BuildStep
from .toolchain import Toolchain
from .tree import Tree


class Workspace:
    def __init__(self, toolchain: Toolchain, tree: Tree, depends: Mapping[str, Path], downloads: Placed) -> None:
        self.session, self.spec, self.toolchain, self.tree = toolchain.session, toolchain.spec, toolchain, tree
        self.project = self._find_project()
        self.depends, self._downloads = depends, downloads
        is_wheel = self.spec.kind == "wheel"
        self.extension = Extension(toolchain, tree, BuildFiles(self.project, tree.source)) if is_wheel else None
        if self.extension:
            self.extension.require_fitting_torch()
        self._env = self._base_environment()
        self.build_system: pep517.BuildSystem | None = None
        self.venv = self._make_venv()
        if self.venv:
            self._env = self.venv.on_path(self._env)
        self._check_needs()
        self.runner = Runner(self.session, self.spec.jobs, self.spec.memory_per_job_gib)
        self._env.update(self.extension.variables(self._env) if self.extension else {})
        self._env.update(placeholders.variables(self.spec.env, self.values()))
        self._own_env = dict(self._env)
        self._env = self._with_stand_ins()
        self._write_script()

    @property
    def python(self) -> str:
        return self.venv.python if self.venv else sys.executable

    def values(self) -> dict[str, object]:
        toolchain, tree, platform = self.toolchain, self.tree, self.toolchain.platform
        spelt = toolchain.language.spellings(toolchain.targets)
        numbers = [each for each in spelt["numbers"].split(",") if each]
        kinds = ["" if target.endswith(gpu_targets.PTX) else "-real" for target in toolchain.targets]
        is_cuda = toolchain.language is CUDA
        values: dict[str, object] = {
            **{name: getattr(tree, name) for name in ("source", "build", "install", "output")},
            **{f"depends.{name}": path for name, path in self.depends.items()},
            **{f"downloads.{name}": path for name, path in self._downloads.paths.items()},
            **{f"env.{name}": value for name, value in self._base.items()},
            **{f"stack.{name}": toolchain.path_of(receipt) for name, receipt in toolchain.receipts.items()},
            "project": self.project,
            "python": self.python,
            "python_version": series(toolchain.python["version"]) if self.spec.kind == "wheel" else "",
            "jobs": self.runner.jobs,
            "version": self.spec.version,
            "final_path": self.spec.final_path,
            "toolkit": platform and platform.home,
            "cuda_major": platform.language_version.split(".")[0] if platform and is_cuda else "",
            "collectives_library": platform and platform.library(platform.traits.collectives_library),
            "gpu_targets": ";".join(map(gpu_targets.machine_code, toolchain.targets)),
            "cmake_archs": ";".join(number + kind for number, kind in zip(numbers, kinds))
            if is_cuda
            else spelt["cmake"],
            "torch_archs": spelt["torch"],
            "arch_numbers": ";".join(numbers),
            "arch_commas": ",".join(numbers),
            "arch_spaces": " ".join(numbers),
            "arch_flags": " ".join(toolchain.language.flags(toolchain.targets)),
            "ccache": self.session.params["ccache"] and self.session.which("ccache", self._base),
        }
        return {**values, "cmake_args": placeholders.words(self.spec.cmake_args, values)}

    def has_program(self, name: str) -> bool:
        return bool(self.session.which(name, self._env))

    def cmake_arguments(self) -> list[str]:
        targets = self.toolchain.targets
        return [
            *(self.toolchain.language.cmake_arguments(targets) if targets else ()),
            *placeholders.words(self.spec.cmake_args, self.values()),
        ]

    def command(self, argv: Sequence[str], step: BuildStep, cwd: Path, attempt: int = 0) -> Command:
        """Made for each try, since the number of jobs and the mirror may have changed."""
        values, jobs = self.values(), str(self.runner.jobs)
        env = {**self._env, "MAX_JOBS": jobs, "CMAKE_BUILD_PARALLEL_LEVEL": jobs, "MAKEFLAGS": f"-j{jobs}"}
        # What the stand-ins have changed, such as PATH, was made from the recipe's value.
        changed = {name for name in self.spec.env if self._env.get(name) != self._own_env.get(name)}
        own = {name: value for name, value in self.spec.env.items() if name not in changed}
        env.update(placeholders.variables({**own, **step.get("env", {})}, values))
        more = placeholders.text("{cmake_args}", {"cmake_args": self.cmake_arguments()})
        if more and "{cmake_args}" not in self.spec.env.get("CMAKE_ARGS", ""):
            env["CMAKE_ARGS"] = f"{env.get('CMAKE_ARGS', '')} {more}".strip()
        env.update(self.session.params.get("secret_env") or {})
        routes = self._downloads.git_settings(self.session.params.get("mirrors"), attempt)
        return Command(argv, git.with_settings(env, routes), cwd)

    def require(self, requirements: Sequence[str], wheels: Sequence[Path] = ()) -> None:
        """A project's own pin must not bring a second torch in place of the one that the wheel will run with."""
        assert self.venv
        wanted = [each for each in requirements if name_of(each) not in self.toolchain.against]
        self.venv.provide(wanted, {**self._base, **(self.session.params.get("secret_env") or {})}, wheels)

    def _find_project(self) -> Path:
        folders = [Path(os.path.normpath(self.tree.source / name)) for name in self.spec.project]
        marked = (folder for name in ("setup.py", "pyproject.toml") for folder in folders if (folder / name).is_file())
        return next(marked, next(filter(Path.is_dir, folders), self.tree.source))

    def _base_environment(self) -> dict[str, str]:
        platform, targets = self.toolchain.platform, self.toolchain.targets
        env = self.toolchain.stack_env()
        if platform:
            env = platform.environment(env, targets)
        elif targets:
            env.update(self.toolchain.language.variables(targets))
        if platform and platform.language is CUDA:
            env.update(self._link_paths(platform, env))
            env["CUDA_ROOT"] = platform.home
        for name in ("PYTHONPATH", "PYTHONHOME"):
            env.pop(name, None)
        self._base = {**env, "PATH": env.get("PATH", os.defpath)}
        return {
            **self._base,
            "PYTHONUNBUFFERED": "1",
            "PYTHONNOUSERSITE": "1",
            "GIT_CEILING_DIRECTORIES": str(self.tree.root),
            # scikit-build-core would take a new folder each time, which neither resumes nor hits ccache.
            "SKBUILD_BUILD_DIR": str(self.tree.build / "scikit-build"),
        }

    def _link_paths(self, platform: Platform, env: Mapping[str, str]) -> dict[str, str]:
        """The stubs let a host with no driver link against libcuda."""
        folders = [path for each in platform.library_folders() for path in (each, f"{each}/stubs")]
        paths = {"LIBRARY_PATH": [*folders, *env.get("LIBRARY_PATH", "").split(":")]}
        if platform.kind == "cuda" and not any(os.path.exists(f"{each}/libcuda.so") for each in folders):
            cache = self.session.work_dir / "cache" / "driver-stubs"
            stub = str(driver_stub.folder(f"{platform.home}/include/cuda.h", cache, env) or "")
            paths["LIBRARY_PATH"].append(stub)
            paths["CMAKE_LIBRARY_PATH"] = [*env.get("CMAKE_LIBRARY_PATH", "").split(":"), stub]
        return {name: os.pathsep.join(filter(os.path.isdir, each)) for name, each in paths.items()}

    def _make_venv(self) -> BuildVenv | None:
        spec, toolchain, session = self.spec, self.toolchain, self.session
        listed = requirement_files.of_source(self.tree.source, spec.requirement_files)
        for line in listed.passed_over:
            session.log.note(f"requirement_files: {line} is left to the project's own pip")
        requirements = [*spec.requirements, *listed.requirements]
        if spec.kind == "wheel":
            by_backend = any("pep517" in step for step in spec.steps)
            python = toolchain.python
            if pep517.is_project(self.project):
                self.build_system = pep517.build_system(session, self.project, python["executable"])
                requirements += self.build_system["requires"]
                requirements += ["wheel"] if not by_backend and (self.project / "setup.py").exists() else []
            isolated = by_backend and not toolchain.against if spec.isolated is None else spec.isolated
            visible = [] if isolated else toolchain.packages["folders"]
        elif requirements:
            python, visible = current_python.describe(session, pip.any_python(session)), []
        else:
            return None
        wheels = [self.depends[name] for name, each in spec.depends.items() if each.kind == "wheel"]
        purpose = [spec.name, requirements, toolchain.against, list(map(str, wheels))]
        choosing = Choosing(spec.day, list(toolchain.against), listed) if spec.day or listed.requirements else None
        self.venv = BuildVenv(session, python, purpose, visible, choosing)
        self.require(requirements, wheels)
        if self.venv.is_new and self.tree.steps_done:
            self.tree.note_steps_done(0)  # A step may have installed into the venv that is gone.
        return self.venv

    def _check_needs(self) -> None:
        for need in self.spec.needs:
            package = normal_name(need.get("python", ""))
            if package and package not in map(normal_name, self.toolchain.packages["versions"]):
                message = f"Building {self.spec.name} needs {package} in {self.toolchain.python['executable']}."
                cause = "torch-missing-in-build" if package == "torch" else "package-missing"
                raise StackError(cause, message, "Add it to gpufleet_pip, or to gpufleet_wheels before this wheel.")
            library, platform = need.get("cuda_library"), self.toolchain.platform
            file_name = f"lib{library}.{'a' if library and library.endswith(STATIC) else 'so'}"
            if library and platform and platform.kind == "cuda" and not platform.library(file_name):
                raise lacks_library(self.spec.name, library, str(platform))
            program, file = need.get("program"), need.get("file")
            if (program and not self.has_program(program)) or (file and not os.path.exists(file)):
                packages = " or ".join(dict.fromkeys(filter(None, [need.get("apt"), need.get("dnf")])))
                remedy = f"Add {packages} to gpufleet_packages." if packages else "Install it on the host that builds."
                raise StackError("package-missing", f"Building {self.spec.name} needs {program or file}.", remedy)

    def _with_stand_ins(self) -> dict[str, str]:
        toolchain, platform, session = self.toolchain, self.toolchain.platform, self.session
        ccache = session.params["ccache"] and session.which("ccache", self._env)
        context = [platform and platform.identity, toolchain.targets]
        cache = CompilerCache(ccache, session.work_dir / "cache" / "ccache", context) if ccache else None
        corrections = self.extension.corrections(self._env) if self.extension else stand_ins.Corrections()
        return stand_ins.enable(self._env, self.tree.root, platform.compiler if platform else None, cache, corrections)

    def _write_script(self) -> None:
        """For a person who wants to go on by hand. What holds a credential, or ends with this call, is left out."""
        env = self.command([], {}, self.project).env
        secrets, passing = self.session.params.get("secret_env") or {}, str(self.session.temporary)
        lines = [
            f"export {name}={shlex.quote(value)}"
            for name, value in sorted(env.items())
            if value != os.environ.get(name) and name.isidentifier() and name not in secrets
            if value == redact_text(value, self.session.secrets) and passing not in value
        ]
        write_text(
            self.tree.root / "build-env.sh", "\n".join([*lines, f"cd {shlex.quote(str(self.project))}", ""]), 0o600
        )
