"""`gpufleet diagnose`: name the cause of a failure from its log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any, BinaryIO

import click

from ..options import Output, examples, output_options
from ._catalogs import catalog_option


def diagnose(log: BinaryIO, catalogs: Sequence[Path] = ()) -> dict[str, Any]:
    """Return the JSON document for a log. Raises ValueError if a catalog is not understood."""
    from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog_files import BUILT_IN
    from ansible_collections.gpufleet.stack.plugins.plugin_utils._diagnosis.known_failures import KnownFailures

    diagnosis = KnownFailures.load([BUILT_IN, *catalogs]).diagnose(log)
    return {"causes": diagnosis.causes, "first_error": diagnosis.first_error}


def render(document: Mapping[str, Any]) -> str:
    if not document["causes"]:
        if document["first_error"] is None:
            return "No known cause, and no error line in this log."
        return f"No known cause. The first error is:\n  > {document['first_error']}"
    return "\n\n".join(
        f"{'Also' if rank else 'Cause'}: {click.style(cause['id'], bold=True)}\n"
        f"{indent(cause['evidence'], '  > ')}\n"
        f"Remedy: {cause['remedy']}"
        for rank, cause in enumerate(document["causes"])
    )


@click.command(
    "diagnose", epilog=examples("gpufleet diagnose build.log", "pip install flash-attn 2>&1 | gpufleet diagnose -")
)
@click.argument("log", type=click.File("rb"))
@catalog_option
@output_options
def command(log: BinaryIO, catalogs: tuple[Path, ...], output: Output) -> None:
    """Name the cause of a failure from its log.

    LOG is that of an install, a build, an import or a test, or - for standard input.
    """
    try:
        document = diagnose(log, catalogs)
    except (OSError, ValueError) as error:
        raise click.UsageError(str(error)) from error
    output.show(document, lambda: render(document))
