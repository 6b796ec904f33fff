"""Shows a run while it goes on, on standard error: live on a terminal, and else as plain lines."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable

import click

from ..results import Event
from .text import printable

_LINES = ("progress", "changed", "failed", "unreachable")


def display_for(verbose: bool) -> Callable[[Event], None]:
    display = _choose(verbose)

    def show(event: Event) -> None:
        with contextlib.suppress(OSError):  # A closed pipe or a full disk costs the progress, and not the run.
            display(event)

    return show


def _choose(verbose: bool) -> Callable[[Event], None]:
    if verbose:
        return _ansible_output
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from .live import LiveProgress

        return LiveProgress()
    return _plain_line


def _ansible_output(event: Event) -> None:
    if event.kind == "output":
        click.echo("\n".join(map(printable, event.message.splitlines())), err=True)


def _plain_line(event: Event) -> None:
    if event.kind in _LINES:
        # The reason for a failure follows in the result, once for all the hosts that share it.
        text = event.kind if event.kind in ("failed", "unreachable") else event.message
        component = f"{event.component}: " if event.component else ""
        click.echo(printable(f"[{event.host}] {component}{text}"), err=True)
