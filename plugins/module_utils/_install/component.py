"""What a component tells the mechanisms that install, verify and roll back."""

from __future__ import annotations

from typing import Callable, Iterable, NamedTuple, Sequence

from .._runtime.checks import Check
from .._runtime.session import Session
from .._state.receipts import Receipt


class Restorer(NamedTuple):
    """How a rollback puts back what is installed in place. Without one, that stays as it is."""

    faults: Callable[[Receipt], Sequence[str]]
    """Why that could not be done."""
    restore: Callable[[Session, Receipt], None]
    """Also brings the receipt's `files` up to date."""
    uninstall: Callable[[Session, Receipt], None] | None = None
    """None if it stays when its first installation is taken back."""


class HostComponent(NamedTuple):
    name: str
    """Receipts store it, in `proof`."""
    prove: Callable[[Session, Receipt], Iterable[Check]]
    """Yields its checks, and raises StackError at the first that fails."""
    restorer: Restorer | None = None
    switch: Callable[[Session, Receipt], None] | None = None
    """Puts into use what is installed in place, if the installer has only made it ready."""
    proves_in_use: bool = False
    """Whether the proof needs the version's link, and so has to wait for the switch."""
