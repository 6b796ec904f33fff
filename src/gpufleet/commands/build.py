"""`gpufleet build`."""

from __future__ import annotations

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..options import CANCELLED, FAILED, OK, Output, cancelled_by_signals, examples, output_options
from ..results import InputError, Problem
from ._catalogs import catalog_option

if TYPE_CHECKING:
    from .._porting.local_toolkit import Toolkit
    from ..results import Result

_PATH = click.Path(path_type=Path, resolve_path=True)
_PASSED_ON = (
    "name",
    "ref",
    "recipe",
    "gpu_targets",
    "jobs",
    "cmake_args",
    "requirements",
    "against",
    "label",
    "allow_prebuilt",
)
_MAY_NAME_A_TOOLKIT = re.compile(r"^@|gpufleet_(platform|environment_|prefix)")
_FAILED_IN_THE_TREE = ("command-failed", "no-wheel", "no-device-code", "no-kernel-image", "incomplete-wheel")
_SHOWN = {"wheel": "Wheel", "tree": "Build tree", "log": "Log"}


def _variables(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("Write NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command(
    "build",
    epilog=examples(
        "gpufleet build torch-scatter==2.1.2 --python .venv/bin/python --gpu-targets sm_80",
        "gpufleet build ./kernels --gpu-targets sm_80 --test -- -k attention",
        "gpufleet build https://github.com/pytorch/vision.git@v0.19.0 --name torchvision --against torch",
        "gpufleet build flash-attn==2.8.3 --shell",
    ),
)
@click.argument("source")
@click.argument("pytest_arguments", metavar="[-- PYTEST_ARGUMENTS]", nargs=-1)
@click.option("--name", help="The package's name, if the source does not show it.")
@click.option("--ref", help="The tag, branch or commit of a git source.")
@click.option("--recipe", metavar="NAME|FILE", help="Default: the catalog's recipe of that name, if it has one.")
@click.option("--python", metavar="PATH", help="The interpreter or venv to build for. Default: python3 on PATH.")
@click.option("--gpu-targets", multiple=True, metavar="ARCHS", help="Such as sm_80,sm_90. Default: this machine's.")
@click.option(
    "--cuda-home", type=_PATH, help="The toolkit. Default: one of this shell's that fits, else one is fetched."
)
@click.option("--all-targets", is_flag=True, help="Keep every architecture that the project's build files name.")
@click.option("--allow-prebuilt", is_flag=True, help="Let the project download a wheel in place of compiling.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="Default: as many as cores and memory allow.")
@click.option("--env", multiple=True, metavar="NAME=VALUE", callback=_variables, help="A variable for the build.")
@click.option("--cmake-arg", "cmake_args", multiple=True, metavar="ARGUMENT", help="An argument for CMake.")
@click.option("--patch", "patches", multiple=True, type=_PATH, help="A patch to apply first.")
@click.option("--with", "requirements", multiple=True, metavar="REQUIREMENT", help="Something that the build needs.")
@click.option("--against", multiple=True, metavar="PACKAGE", help="An installed package that it compiles against.")
@click.option("--label", help="A local version, such as ppu1.4.2, or auto.")
@click.option("-w", "--wheel-dir", type=_PATH, default="dist", show_default=True, help="Where the wheel is put.")
@click.option("--install", is_flag=True, help="Also install it.")
@click.option("--editable", is_flag=True, help="Build in the source itself, and install it as editable.")
@click.option("--shell", is_flag=True, help="Do not build: open a shell in the build's environment.")
@click.option("--test", is_flag=True, help="Run the package's own tests, and sort the failures.")
@click.option("--test-path", multiple=True, metavar="PATH", help="Tests to run, from the source's top.")
@click.option("--test-with", multiple=True, metavar="REQUIREMENT", help="Something that the tests need.")
@click.option("--test-timeout", type=click.IntRange(min=1), metavar="SECONDS", help="For each test.")
@click.option("--prefix", type=_PATH, help="Build on this stack, and record the wheel in it.")
@click.option("--work-dir", type=_PATH, help="Where build trees and caches go. Default: ~/.cache/gpufleet.")
@click.option("-e", "--extra-vars", multiple=True, metavar="VARS", help="Inventory variables, as for apply.")
@click.option("-v", "--verbose", is_flag=True, help="Show Ansible's own output.")
@catalog_option
@output_options
def command(output: Output, **given: Any) -> None:
    """Build one package on this machine, and test it.

    SOURCE is a folder, an sdist, a git address (URL@REF), a recipe, or NAME==VERSION. No inventory is needed.
    """
    from .._porting import local_build
    from .._terminal.progress import display_for
    from ..fleet import Fleet

    options = _module_options(given, output)
    work_dir = given["work_dir"] or Path("~/.cache/gpufleet").expanduser()
    variables = {
        "gpufleet_work_dir": work_dir,
        "gpufleet_store": work_dir,
        # A prefix of its own leaves the machine's stack as it is.
        "gpufleet_prefix": given["prefix"] or work_dir / "local-builds",
        **({"gpufleet_catalog": [folder.resolve() for folder in given["catalogs"]]} if given["catalogs"] else {}),
    }
    toolkit = _toolkit(given, options, work_dir)
    options["cuda_home"] = toolkit.home if toolkit else options["cuda_home"]
    arguments = [f"--extra-vars={each}" for each in given["extra_vars"]]
    fleet = Fleet(local=True, extra_vars=variables, ansible_args=arguments, on_event=display_for(given["verbose"]))
    with cancelled_by_signals(fleet):
        result = local_build.run(fleet, options, toolkit.fetch if toolkit else None)
    document = _document(result)
    if result.ok and given["shell"]:
        click.echo(f"This is the environment of the build in {document['tree']}. Leave it with exit.", err=True)
        local_build.enter_shell(document["tree"])
    if result.ok and not given["editable"]:
        given["wheel_dir"].mkdir(parents=True, exist_ok=True)
        document["wheel"] = str(shutil.copy(document["wheel"], given["wheel_dir"]))
    output.show(document, lambda: "\n".join(_lines(document, result)))
    raise click.exceptions.Exit(CANCELLED if result.cancelled else OK if document["ok"] else FAILED)


def _module_options(given: Mapping[str, Any], output: Output) -> dict[str, Any]:
    from .._collection import StackError
    from .._porting import local_build

    tests = {
        "paths": given["test_path"],
        "args": given["pytest_arguments"],
        "requirements": given["test_with"],
        "timeout": given["test_timeout"],
    }
    if given["pytest_arguments"] and not (given["test"] or given["test_path"]):
        raise click.UsageError("One SOURCE is built at a time. Further arguments are pytest's, and need --test.")
    testing = given["test"] or any(tests.values())
    if given["shell"] and (testing or output.as_json):
        raise click.UsageError("--shell builds nothing, so it goes with neither --test nor --json.")
    try:
        source = local_build.source_options(given["source"], given["catalogs"], is_git=bool(given["ref"]))
    except StackError as error:
        raise InputError(Problem(**error.to_dict())) from None
    python = given["python"] or "python3"
    if os.path.isdir(python):
        given = {**given, "python": os.path.join(python, "bin", "python")}
        python = given["python"]
    return {
        **source,
        **{name: given[name] for name in _PASSED_ON if given[name]},
        "python": os.path.abspath(shutil.which(python) or given["python"] or sys.executable),
        "cuda_home": given["cuda_home"] and str(given["cuda_home"]),
        "patches": [str(path) for path in given["patches"]],
        "env": given["env"],
        "install": given["install"] or given["editable"],
        "editable": given["editable"],
        "narrow_targets": False if given["all_targets"] else None,
        "keep_tree": True,
        "prepare_only": given["shell"],
        "checks": {"tests": {**tests, "allow_failures": True, "rerun": str(time.time_ns())}} if testing else None,
    }


def _toolkit(given: Mapping[str, Any], options: Mapping[str, Any], work_dir: Path) -> Toolkit | None:
    from .._collection import Catalog, Problems, StackError, normal_name
    from .._porting import local_toolkit

    if given["cuda_home"] or given["prefix"] or any(map(_MAY_NAME_A_TOOLKIT.search, given["extra_vars"])):
        return None
    catalog, recipe = Catalog(given["catalogs"]), options.get("recipe")
    try:
        by_name = catalog.entries("recipe").get(normal_name(recipe or options["name"]))
        path = Path(recipe) if recipe and os.path.isfile(recipe) else by_name
        needs = local_toolkit.needs(options["python"], given["gpu_targets"], path)
        return local_toolkit.choose(needs, catalog, work_dir) if needs else None
    except (StackError, Problems):  # The build reports them.
        return None


def _document(result: Result) -> dict[str, Any]:
    host = next(iter(result.hosts.values()), None)
    returned = host.returned.get("build_wheel", {}) if host else {}
    tests = returned.get("tests")
    return {
        "ok": result.ok and not (tests and tests["failed"]),
        **{name: returned.get(name) for name in ("wheel", "version", "key", "built", "tree", "log", "tests")},
        "problems": [vars(problem) for problem in [*result.problems, *(host.problems if host else ())]],
        "diagnosis": host.diagnosis if host else [],
    }


def _lines(document: Mapping[str, Any], result: Result) -> Iterator[str]:
    from .._collection import text
    from .._terminal import outcome
    from .._terminal.text import printable

    yield from outcome.of_the_run(result)
    for host in result.hosts.values():
        yield from (printable(f"Warning: {each}") for each in host.warnings if not each.startswith("The tests of"))
        if not host.ok:
            yield from ("The build failed.", *outcome.trouble(host))
        if any(problem.id in _FAILED_IN_THE_TREE for problem in host.problems):
            yield "Add --shell to go on by hand in its build tree."
    if result.ok:
        yield from map(printable, text.lines(document["tests"]) if document["tests"] else ())
        yield f"{'Built' if document['built'] else 'Nothing to compile for'} version {printable(document['version'])}."
        yield from (printable(f"{title}: {document[name]}") for name, title in _SHOWN.items() if document[name])
