"""`gpufleet port`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

import click

from ..options import Output, examples, output_file, output_options
from ..results import InputError, Problem
from ._catalogs import catalog_option


@click.command(
    "port",
    epilog=examples(
        "gpufleet port lmdeploy==0.7.1 --index https://pip.example/simple -o port.yml",
        "gpufleet port ./lmdeploy --index https://pip.example/simple --with flash-attn",
    ),
)
@click.argument("target", metavar="REQUIREMENT|FOLDER")
@click.option("--index", required=True, metavar="URL", help="The private index, which has the vendor's builds.")
@click.option(
    "--public-index", "public_indexes", multiple=True, metavar="URL", help="Default: those of pip's settings."
)
@click.option("--with", "also", multiple=True, metavar="REQUIREMENT", help="Something it needs but does not declare.")
@click.option(
    "--platform",
    type=click.Choice(["ppu", "dcu", "rocm"], case_sensitive=False),
    help="What a build must be for to count as ported. Default: any of these.",
)
@click.option("--test", is_flag=True, help="Have apply run each rebuilt package's tests, and sort the failures.")
@click.option("--python", metavar="PATH", default=sys.executable, help="Resolve for this interpreter.")
@click.option("--python-version", metavar="X.Y", help="Resolve for this version of Python.")
@click.option("--store", type=click.Path(path_type=Path), default="~/.cache/gpufleet", help="Where downloads are kept.")
@catalog_option
@output_file("-o", "--output-file", "--output", help="Write the inventory variables here, for apply -e @FILE.")
@output_options
def command(output: Output, output_file: Path | None, python: str, **question: Any) -> None:
    """Find what must be rebuilt for a PPU, DCU or AMD GPU.

    Resolves what a package needs to be built and to run, and inspects each wheel. None of it is built or installed.
    """
    from .._collection import Problems, StackError
    from .._porting import plan, text
    from .._terminal.status import status_line

    python = os.path.abspath(python) if os.sep in python else python
    try:
        with status_line() as progress:
            document = plan.make_plan(plan.Question(python=python, **question), progress)
    except StackError as error:
        raise InputError(Problem(**error.to_dict())) from None
    except Problems as problems:
        raise InputError(*(Problem(**error.to_dict()) for error in problems.errors)) from None
    variables = text.variables(document)
    if output_file:
        output_file.write_text(variables, encoding="utf-8")
    ending = f"Carry it out with: gpufleet apply -e @{output_file}" if output_file else variables.rstrip()
    output.show(document, lambda: f"{text.render(document)}\n\n{ending}")
