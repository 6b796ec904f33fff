"""`gpufleet diagnose`: name the cause of a failure from its log."""

from __future__ import annotations

import codecs
import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from .._encoding import encoding_of
from ..options import Output, examples, output_options
from ._catalogs import catalog_option

if TYPE_CHECKING:
    from .._collection import Diagnosis

_GZIP_MAGIC = b"\x1f\x8b"


def diagnose(log: io.BufferedIOBase, catalogs: Sequence[Path] = ()) -> Diagnosis:
    """Raises ValueError if a catalog is not understood."""
    from .._collection import BUILT_IN, KnownFailures

    return KnownFailures.load([BUILT_IN, *catalogs]).diagnose(as_utf8(unpacked(log)))


def unpacked(log: io.BufferedIOBase) -> Iterator[bytes]:
    """The log's bytes. Of a damaged gzip file, as a killed job leaves it, those before the damage."""
    stream = io.BufferedReader(log)
    if not stream.peek().startswith(_GZIP_MAGIC):
        yield from iter(lambda: stream.read(1 << 16), b"")
        return
    with contextlib.suppress(EOFError, gzip.BadGzipFile, zlib.error), gzip.GzipFile(fileobj=stream) as archive:
        yield from iter(archive.read1, b"")


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The first block that is not ASCII decides the encoding of the rest."""
    from .._collection import blocks

    remaining = blocks(chunks)
    for block in remaining:
        if block.isascii():
            yield block
            continue
        # A block can end halfway through a line feed of UTF-16.
        encoding = encoding_of(block + b"\0" if len(block) % 2 else block)
        for text in codecs.iterdecode(chain([block], remaining), encoding, "replace"):
            yield text.encode()


def render(diagnosis: Diagnosis) -> str:
    if not diagnosis.causes:
        if diagnosis.first_error is None:
            return "No known cause, and no error line in this log."
        return f"No known cause. The first error is:\n  > {diagnosis.first_error}"
    return "\n\n".join(
        f"{'Also' if rank else 'Cause'}: {click.style(cause['id'], bold=True)}\n"
        f"{indent(cause['evidence'], '  > ')}\n"
        f"Remedy: {cause['remedy']}"
        for rank, cause in enumerate(diagnosis.causes)
    )


@click.command(
    "diagnose", epilog=examples("gpufleet diagnose build.log", "pip install flash-attn 2>&1 | gpufleet diagnose -")
)
@click.argument("log", type=click.File("rb"))
@catalog_option
@output_options
def command(log: io.BufferedIOBase, catalogs: tuple[Path, ...], output: Output) -> None:
    """Name the cause of a failure from its log.

    LOG is that of an install, a build, an import or a test, or - for standard input.
    """
    try:
        diagnosis = diagnose(log, catalogs)
    except (OSError, ValueError) as error:
        raise click.UsageError(str(error)) from error
    output.show(diagnosis._asdict(), lambda: render(diagnosis))
