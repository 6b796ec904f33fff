"""`gpufleet lock`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..options import Output, examples, fleet_options, output_file, output_options

if TYPE_CHECKING:
    from ..fleet import Fleet


@click.command(
    "lock",
    epilog=examples(
        "gpufleet lock -i inventory.yml",
        "gpufleet lock -i inventory.yml --upgrade numpy",
        "gpufleet apply -i inventory.yml -e gpufleet_lock=gpufleet.lock",
    ),
)
@output_file("-o", "--out", "--output", "out", help="The file to write. Default: gpufleet_lock, else gpufleet.lock.")
@click.option(
    "--upgrade",
    metavar="[NAME]",
    multiple=True,
    is_flag=False,
    flag_value="*",
    help="Choose this package or component anew. Without a name, all of them.",
)
@output_options
@fleet_options
def command(fleet: Fleet, output: Output, out: Path | None, upgrade: tuple[str, ...]) -> None:
    """Write the exact versions and checksums of the hosts' stacks into one file.

    What the file pins already stays, and so does what the hosts have installed. No host is changed.
    """
    from .._bundling import locking
    from .._terminal import outcome

    result, files = locking.make(fleet, out and out.absolute(), upgrade)
    if not files:
        output.finish(result, outcome.planned)
    lines = list(outcome.of_the_run(result))
    for path, written in files.items():
        lines += [*written.moves, f"Wrote {path}." if written.changed else f"{path} is up to date."]
    locks = [{"path": str(path), **written._asdict()} for path, written in files.items()]
    output.show({**result.to_dict(), "locks": locks}, lambda: "\n".join(lines))
