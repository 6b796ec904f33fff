"""`gpufleet init`."""

from __future__ import annotations

import json
import re
import shlex
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ..options import Output, complete_preset, examples, output_file, output_options

_THIS_MACHINE = """\
    localhost:  # For other hosts, put their names here: gpu01, or gpu[01:16] for a range.
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
"""
_NO_PRESET = """\
    # `gpufleet list` shows the presets and versions. A component that is not declared is left alone.
    gpufleet_cuda: {version: auto, method: pip}  # auto: the newest that the host accepts
"""
_SETTINGS = """\

    # gpufleet_accept_eula: true  # Needed where a vendor's installer would ask. Read its licence first.
    # gpufleet_prefix: /usr/local  # The default for root; otherwise ~/.local/opt.
    # gpufleet_work_dir: /data/gpufleet  # Downloads and builds; by default ~/.cache/gpufleet.
    # gpufleet_proxy: {url: "http://proxy:3128"}
    # ansible_become: true  # Work as root, through sudo.
"""


@click.command(
    "init",
    epilog=examples(
        "gpufleet init --preset tensorrt-llm-0.16 'gpu[01:16]' login01",
        "gpufleet init --preset rccl-rocm -o inventories/lab.yml",
    ),
)
@click.argument("hosts", nargs=-1)
@click.option("--preset", metavar="NAME", shell_complete=complete_preset, help="The stack to declare.")
@click.option("--accept-eula", is_flag=True, help="Accept the vendors' licences.")
@output_file("-o", "--output", "--out", "file", default="inventory.yml", help="Default: inventory.yml.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@output_options
def command(
    hosts: tuple[str, ...], preset: str | None, accept_eula: bool, file: Path, force: bool, output: Output
) -> None:
    """Write an inventory for HOSTS, or else for this machine."""
    names = [name.strip() for word in hosts for name in word.split(",") if name.strip()]
    for word in (word for word in hosts if re.search(r"\[\d+[-,][\d,-]*\]", word)):
        raise click.UsageError(f"Ansible cannot read {word}. It writes a range with a colon, as in gpu[01:16].")
    stack = _preset_lines(preset.strip().lower()) if preset else _NO_PRESET
    settings = _SETTINGS.replace("# gpufleet_accept_eula", "gpufleet_accept_eula") if accept_eula else _SETTINGS
    text = f"---\nall:\n  hosts:\n{_host_lines(names)}  vars:\n{stack}{settings}"
    if str(file) == "-":
        output.show({"ok": True, "inventory": text}, text.rstrip)
        return
    if file.suffix not in (".yml", ".yaml", ""):
        raise click.UsageError(f"Ansible reads YAML only from a file that ends in .yml or .yaml, and not from {file}.")
    if file.exists() and not force:
        raise click.UsageError(f"{file} exists. Choose another name with -o, or replace it with --force.")
    file.write_text(text, encoding="utf-8")
    output.show(
        {"ok": True, "file": str(file)}, lambda: f"Wrote {file}. Next: gpufleet plan -i {shlex.quote(str(file))}"
    )


def _host_lines(names: Sequence[str]) -> str:
    return "".join(f"    {json.dumps(name, ensure_ascii=False)}:\n" for name in dict.fromkeys(names)) or _THIS_MACHINE


def _preset_lines(name: str) -> str:
    from .. import _catalog
    from .._collection import presets

    with _catalog.opened() as catalog:
        preset = presets.load(catalog, name)
    lines = [*(f"# {line}" for line in textwrap.wrap(preset["description"], 100)), f"gpufleet_preset: {name}"]
    lines.append(
        "# It declares these, among others. A key that you set here replaces the preset's, and null removes it."
    )
    lines += [f"# {variable}: {text}" for variable, value in preset["variables"].items() if (text := _gist(value))]
    return textwrap.indent("\n".join(lines), "    ") + "\n"


def _gist(value: Any) -> str | None:
    if isinstance(value, Mapping):
        chosen = [f"{key}: {json.dumps(value[key])}" for key in ("kind", "version", "ref", "method") if key in value]
        return f"{{{', '.join(chosen)}}}" if chosen else None
    return None
