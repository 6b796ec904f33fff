"""The kinds of step that a recipe is made of: `pep517`, `cmake` and `run`."""

from __future__ import annotations

import glob
import json
import os
from pathlib import Path
from typing import Any, Callable

from .._base.errors import StackError
from . import pep517, placeholders
from .spec import BuildStep
from .workspace import Workspace


def run_all(workspace: Workspace) -> None:
    """Goes on after the last step that finished."""
    tree, steps = workspace.tree, workspace.spec.steps
    if tree.steps_done:
        workspace.session.log.note(f"resuming after step {tree.steps_done} of {len(steps)}")
    try:
        for number, step in list(enumerate(steps, 1))[tree.steps_done :]:
            condition = step.get("if_exists") and _path(workspace, step["if_exists"], glob.escape(str(tree.source)))
            if not step.get("if_exists") or (condition and glob.glob(str(condition))):
                next(run for kind, run in _KINDS.items() if kind in step)(workspace, step)
            tree.note_own_changes()  # After each step, since a cancelled build notes nothing more.
            tree.note_steps_done(number)
    except BaseException:
        tree.note_own_changes()
        raise


def _pep517_step(workspace: Workspace, step: BuildStep) -> None:
    tree, name = workspace.tree, workspace.spec.name
    system = workspace.build_system
    if not system:
        message = f"{workspace.spec.source} has neither pyproject.toml nor setup.py."
        raise StackError("bad-project", message, "Correct the source, or give the command that builds its wheel.")
    product = "editable" if tree.editable else "wheel"
    settings = placeholders.variables(step["pep517"].get("config_settings") or {}, workspace.values())
    answer = tree.root / "answer.json"
    refused = name if workspace.extension and not workspace.extension.may_download else None

    def call(doing: str, hook: str, *arguments: Any, light: bool = False) -> None:
        argv = pep517.hook_command(workspace.python, system, hook, list(arguments), answer, refused)
        try:
            _run(workspace, step, doing, lambda: argv, workspace.project, light)
        except StackError as error:
            wheel = pep517.refused_wheel(answer)
            if wheel and pep517.REFUSAL in workspace.session.log.excerpt():
                remedy = "Set allow_prebuilt: true to accept that, or install it with gpufleet_pip."
                raise StackError("prebuilt-wheel", f"{name} compiles nothing: it downloads {wheel}.", remedy) from error
            raise
        wheel = pep517.refused_wheel(answer)
        if wheel:
            workspace.session.log.note(f"{name} was kept from downloading {wheel} in place of compiling")

    call(f"Asking what {name} needs to build", f"get_requires_for_build_{product}", settings, light=True)
    workspace.require(json.loads(answer.read_text()))
    call(f"Building {name}", f"build_{product}", str(tree.output), settings)


def _cmake_step(workspace: Workspace, step: BuildStep) -> None:
    tree, name, options = workspace.tree, workspace.spec.name, step["cmake"]
    source = _path(workspace, options.get("source") or ".") or tree.source
    build = _path(workspace, options.get("build") or "{build}") or tree.build

    def configure() -> list[str]:
        own = [*placeholders.words(options.get("args") or (), workspace.values()), *workspace.cmake_arguments()]
        defaults = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_INSTALL_PREFIX={tree.install}"]
        chosen = any(word.startswith("-G") for word in own) or "CMAKE_GENERATOR" in workspace.spec.env
        if not chosen and not (build / "CMakeCache.txt").exists() and workspace.has_program("ninja"):
            defaults.append("-GNinja")
        return ["cmake", str(source), *defaults, *own]

    build.mkdir(parents=True, exist_ok=True)
    _run(workspace, step, f"Configuring {name}", configure, build)
    for target in [*(options.get("targets") or ["all"]), *(["install"] if options.get("install", True) else [])]:
        command = ["cmake", "--build", ".", "--target", target, "--"]
        doing = f"Installing {name}" if target == "install" else f"Building {name}"
        _run(workspace, step, doing, lambda: [*command, f"-j{workspace.runner.jobs}"], build)  # noqa: B023


def _run_step(workspace: Workspace, step: BuildStep) -> None:
    def argv() -> list[str]:
        return placeholders.words(step["run"], workspace.values())

    if argv():
        _run(workspace, step, f"Building {workspace.spec.name}", argv, workspace.tree.source)


def _run(
    workspace: Workspace, step: BuildStep, doing: str, argv: Callable[[], list[str]], cwd: Path, light: bool = False
) -> None:
    if step.get("cwd") and "cmake" not in step:
        cwd = _path(workspace, step["cwd"]) or cwd
        cwd.mkdir(parents=True, exist_ok=True)
    workspace.runner.run(doing, lambda attempt: workspace.command(argv(), step, cwd, attempt), light)


def _path(workspace: Workspace, template: str, root: str | None = None) -> Path | None:
    text = placeholders.text(template, workspace.values())
    return Path(os.path.normpath(os.path.join(root or workspace.tree.source, text))) if text else None


_KINDS = {"pep517": _pep517_step, "cmake": _cmake_step, "run": _run_step}
