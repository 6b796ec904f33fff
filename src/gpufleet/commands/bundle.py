"""`gpufleet bundle`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from ..options import FAILED, OK, Output, examples, fleet_options, output_file, output_options

if TYPE_CHECKING:
    from ..fleet import Fleet


@click.command(
    "bundle",
    epilog=examples(
        "gpufleet bundle -i inventory.yml -o stack.tar",
        "gpufleet apply -i inventory.yml -e gpufleet_bundle=stack.tar",
    ),
)
@output_file("-o", "--out", "--output", "out", required=True, help="The file to write.")
@output_options
@fleet_options
def command(fleet: Fleet, output: Output, out: Path) -> None:
    """Gather all that the hosts' stacks need into one file.

    This machine needs a network. The hosts are only asked what they are, and need none.
    """
    from .._bundling import making
    from .._collection import human_size
    from .._terminal import outcome

    result, manifest = making.make(fleet, out.absolute())
    if not manifest:
        output.finish(result, outcome.planned)
    size = out.stat().st_size
    contents = {"downloads": list(manifest.downloads), "sources": [each["name"] for each in manifest.sources.values()]}
    packages = [{"kind": each["kind"], "covers": each["covers"]} for each in manifest.supplies]
    document = {
        **result.to_dict(),
        "bundle": {"path": str(out.absolute()), "size": size, **contents, "packages": packages},
    }
    hosts = f"{len(manifest.hosts)} host" + "s" * (len(manifest.hosts) != 1)
    lines = [*outcome.of_the_run(result), f"Wrote {out} ({human_size(size)}) for {hosts}. Name it in gpufleet_bundle."]
    output.show(document, lambda: "\n".join(lines))


def show_addresses(fleet: Fleet, output: Output) -> NoReturn:
    """`gpufleet plan --addresses`."""
    from .._bundling import addresses, surveys
    from .._terminal import outcome

    result, found = surveys.take(fleet, whole=False)
    entries = addresses.listed(found)
    text = addresses.as_text(entries) if result.ok else outcome.planned(result)
    output.show({**result.to_dict(), "addresses": entries}, lambda: text)
    raise click.exceptions.Exit(OK if result.ok else FAILED)
