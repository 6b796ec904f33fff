"""gpufleet inspect: which accelerator a package is built for, and whether it runs on a given GPU."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError

from .._terminal.text import printable
from ..options import BAD_USAGE, FAILED, OK, Output, examples, output_options

Report = dict[str, Any]
Document = list[Report] | dict[str, Any]

_FILE_NAME = re.compile(r"\.(whl|zip|tar|t?[gblx]z2?|lz|lzma|so(\.\d+)*|a|o|cubin|fatbin|ptx|hsaco|co)$", re.IGNORECASE)
_ROWS = {
    "sass": "SASS",
    "ptx": "PTX",
    "lto": "LTO IR",
    "gfx": "gfx",
    "empty_archs": "No kernels",
    "needed_gpu_libs": "Links",
    "loaded_gpu_libs": "Loads",
}


@click.command(
    "inspect",
    epilog=examples("gpufleet inspect dist/*.whl", "gpufleet inspect lmdeploy==0.7.1 --gpu sm_90 --driver 550.54.14"),
)
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@click.option("--gpu", metavar="ARCH", help="Say whether it runs on this GPU: sm_86, 8.6, gfx906 or ppu.")
@click.option("--driver", metavar="VERSION", help="With --gpu: the NVIDIA driver, such as 550.54.14.")
@click.option("--index", metavar="URL", help="Fetch requirements from this index alone.")
@click.option("--python-version", metavar="X.Y", help="Fetch requirements for this Python.")
@output_options
def command(
    targets: tuple[str, ...],
    gpu: str | None,
    driver: str | None,
    index: str | None,
    python_version: str | None,
    output: Output,
) -> None:
    """Show which accelerator and GPUs a package is built for.

    A TARGET is a wheel, an sdist, a source folder, a library, or a requirement such as lmdeploy==0.7.1.
    None of the package's code runs.
    """
    document = inspect_targets(targets, gpu=gpu, driver=driver, index=index, python_version=python_version)
    output.show(document, lambda: render(document))
    raise click.exceptions.Exit(exit_status(document))


def inspect_targets(
    targets: Sequence[str],
    *,
    gpu: str | None = None,
    driver: str | None = None,
    index: str | None = None,
    python_version: str | None = None,
) -> Document:
    """A report for each target; if any cannot be read, its problem, with the reports of the rest."""
    from dataclasses import asdict

    from ansible_collections.gpufleet.stack.plugins.module_utils._inspect import device_code
    from ansible_collections.gpufleet.stack.plugins.module_utils._inspect import report as _report

    try:
        judged_driver = device_code.driver_for(gpu, driver, _cuda_releases() if driver else ())
    except StackError as error:
        return {"ok": False, "problems": [error.to_dict()], "reports": []}
    reports, problems = [], []
    for target in targets:
        try:
            is_path = os.path.lexists(target) or _FILE_NAME.search(target) or target.startswith(("/", ".", "~"))
            local = is_path and "://" not in target
            reports.append(_report.inspect(target) if local else _inspect_requirement(target, index, python_version))
        except StackError as error:
            problems.append(error.to_dict())
    if gpu:
        for report in reports:
            report["runs_on"] = asdict(device_code.runs_on(report, gpu, judged_driver))
    return {"ok": False, "problems": problems, "reports": reports} if problems else reports


def exit_status(document: Document) -> int:
    if isinstance(document, dict):
        return BAD_USAGE
    return OK if all(report["runs_on"]["runs"] for report in document if "runs_on" in report) else FAILED


def render(document: Document) -> str:
    reports, problems = (document["reports"], document["problems"]) if isinstance(document, dict) else (document, [])
    blocks = [list(_report_lines(report)) for report in reports]
    blocks += [[f"Error: {problem['message']} {problem['remedy']}"] for problem in problems]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in blocks)


def _report_lines(report: Report) -> Iterator[str]:
    yield f"{report['file']}: {report['accelerator']}"
    rows = {label: [", ".join(report[key])] for key, label in _ROWS.items() if report[key]}
    rows["Evidence"] = report["evidence"]
    rows["Hints"] = report["hints"]
    rows["Problems"] = [problem["message"] for problem in report["problems"]]
    if "runs_on" in report:
        verdict = report["runs_on"]
        rows[f"On {verdict['gpu']}"] = [f"{'Runs' if verdict['runs'] else 'Does not run'}. {verdict['reason']}"]
    for label, lines in rows.items():
        for number, line in enumerate(lines):
            yield f"  {'' if number else label:<10} {line}"


def _cuda_releases() -> list[dict[str, str]]:
    from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog_files import BUILT_IN, read_csv

    return read_csv(BUILT_IN / "cuda/releases.csv")[1]


def _inspect_requirement(requirement: str, index: str | None, python_version: str | None) -> Report:
    import subprocess
    import tempfile

    from ansible_collections.gpufleet.stack.plugins.module_utils._inspect import report as _report
    from ansible_collections.gpufleet.stack.plugins.module_utils._inspect import requirement as _requirement

    with tempfile.TemporaryDirectory(prefix="gpufleet-inspect-") as folder:
        pip = [sys.executable, "-m", "pip", *_requirement.download_arguments(requirement, folder, python_version)]
        # Only the environment can replace the other sources in pip's settings; it also keeps a password out of ps.
        sources = {"PIP_INDEX_URL": index, "PIP_EXTRA_INDEX_URL": index, "PIP_FIND_LINKS": folder} if index else {}
        # A stack's env.sh pins the vendor's torch, which must not keep anyone from looking at another release.
        pins = {"PIP_CONSTRAINT": os.devnull} if "==" in requirement else {}
        result = subprocess.run(pip, env={**os.environ, **sources, **pins}, cwd=folder, capture_output=True, text=True)
        wheels = os.listdir(folder)
        if result.returncode or not wheels:
            raise _requirement.unavailable(requirement, result.stderr)
        return {**_report.inspect(os.path.join(folder, wheels[0])), "file": wheels[0], "requirement": requirement}
