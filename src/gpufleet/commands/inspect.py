"""gpufleet inspect: which accelerator a package is built for, and whether it runs on a given GPU."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import click

from .._collection import StackError
from .._terminal.text import printable
from ..options import BAD_USAGE, FAILED, OK, Output, examples, output_options

if TYPE_CHECKING:
    from .._collection import Report, Verdict

_FILE_NAME = re.compile(r"\.(whl|zip|tar|t?[gblx]z2?|lz|lzma|so(\.\d+)*|a|o|cubin|fatbin|ptx|hsaco|co)$", re.IGNORECASE)


@dataclass
class Inspection:
    report: Report
    requirement: str | None = None
    verdict: Verdict | None = None

    def to_dict(self) -> dict[str, object]:
        document: dict[str, object] = dict(self.report)
        if self.requirement:
            document["requirement"] = self.requirement
        if self.verdict is not None:
            document["runs_on"] = asdict(self.verdict)
        return document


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
    inspections, problems = _inspect_targets(targets, gpu, driver, index, python_version)
    reports = [inspection.to_dict() for inspection in inspections]
    failure = {"ok": False, "problems": [problem.to_dict() for problem in problems], "reports": reports}
    output.show(failure if problems else reports, lambda: _render(inspections, problems))
    if problems:
        raise click.exceptions.Exit(BAD_USAGE)
    all_run = all(each.verdict is None or each.verdict.runs for each in inspections)
    raise click.exceptions.Exit(OK if all_run else FAILED)


def _inspect_targets(
    targets: Sequence[str], gpu: str | None, driver_version: str | None, index: str | None, python_version: str | None
) -> tuple[list[Inspection], list[StackError]]:
    from .._collection import device_code, inspect

    try:
        driver = device_code.driver_for(gpu, driver_version, _cuda_releases() if driver_version else ())
    except StackError as error:
        return [], [error]
    inspections, problems = [], []
    for target in targets:
        try:
            if _is_path(target):
                inspections.append(Inspection(inspect(target)))
            else:
                inspections.append(Inspection(_inspect_requirement(target, index, python_version), target))
        except StackError as error:
            problems.append(error)
    if gpu:
        for inspection in inspections:
            inspection.verdict = device_code.runs_on(inspection.report, gpu, driver)
    return inspections, problems


def _is_path(target: str) -> bool:
    if "://" in target:
        return False
    return os.path.lexists(target) or target.startswith(("/", ".", "~")) or bool(_FILE_NAME.search(target))


def _render(inspections: list[Inspection], problems: list[StackError]) -> str:
    blocks = [list(_report_lines(each.report, each.verdict)) for each in inspections]
    blocks += [[f"Error: {problem}"] for problem in problems]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in blocks)


def _report_lines(report: Report, verdict: Verdict | None) -> Iterator[str]:
    yield f"{report['file']}: {report['accelerator']}"
    lists = {
        "SASS": report["sass"],
        "PTX": report["ptx"],
        "LTO IR": report["lto"],
        "gfx": report["gfx"],
        "No kernels": report["empty_archs"],
        "Links": report["needed_gpu_libs"],
        "Loads": report["loaded_gpu_libs"],
    }
    rows = {label: [", ".join(names)] for label, names in lists.items() if names}
    rows["Evidence"] = report["evidence"]
    rows["Hints"] = report["hints"]
    rows["Problems"] = [problem["message"] for problem in report["problems"]]
    if verdict is not None:
        rows[f"On {verdict.gpu}"] = [f"{'Runs' if verdict.runs else 'Does not run'}. {verdict.reason}"]
    for label, lines in rows.items():
        for number, line in enumerate(lines):
            yield f"  {'' if number else label:<10} {line}"


def _cuda_releases() -> list[dict[str, str]]:
    from .._collection import BUILT_IN, read_csv

    return read_csv(BUILT_IN / "cuda/releases.csv")[1]


def _inspect_requirement(requirement: str, index: str | None, python_version: str | None) -> Report:
    import subprocess
    import tempfile

    from .._collection import download_arguments, inspect, unavailable

    with tempfile.TemporaryDirectory(prefix="gpufleet-inspect-") as folder:
        pip = [sys.executable, "-m", "pip", *download_arguments(requirement, folder, python_version)]
        # Only the environment can replace the other sources in pip's settings; it also keeps a password out of ps.
        sources = {"PIP_INDEX_URL": index, "PIP_EXTRA_INDEX_URL": index, "PIP_FIND_LINKS": folder} if index else {}
        # A stack's env.sh pins the vendor's torch, which must not keep anyone from looking at another release.
        pins = {"PIP_CONSTRAINT": os.devnull} if "==" in requirement else {}
        result = subprocess.run(pip, env={**os.environ, **sources, **pins}, cwd=folder, capture_output=True, text=True)
        wheels = os.listdir(folder)
        if result.returncode or not wheels:
            raise unavailable(requirement, result.stderr)
        return {**inspect(os.path.join(folder, wheels[0])), "file": wheels[0]}
