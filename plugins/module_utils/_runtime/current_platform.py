"""The platform that a module works with, on its host."""

from __future__ import annotations

from typing import Mapping, Sequence

from .._facts import nvidia_smi
from .._facts.gpus import Gpu
from .._facts.platforms import choice, discovery, topology
from .._facts.platforms.description import Platform
from .session import Session


def gpus(env: Mapping[str, str]) -> list[Gpu]:
    found = nvidia_smi.with_those_on_bus(nvidia_smi.list_gpus(env)[0])
    topology.add_targets(found)
    return found


def find(session: Session, home: str | None = None, targets: Sequence[str] | None = None) -> Platform | None:
    """The one in `home`, else the declared one, else the stack's, else the host's. Raises if a named one is missing."""
    declared = choice.declared_platform(session.params, home, discovery.real_path)
    env = session.stack_env()
    found = discovery.find_all(env, [declared.get("path")])
    several_kinds = len({platform.kind for platform in found}) > 1
    return choice.choose(found, declared, gpus(env) if several_kinds else (), targets)


def vendors_own(session: Session) -> Platform | None:
    """The platform, if it is one that needs its vendor's Python packages, or is declared to."""
    declared = dict(session.params.get("platform") or {})
    found = discovery.find_all(session.stack_env(), [declared.get("path")], ())
    if not (declared.get("vendor_packages") or any(each.traits.vendor_packages for each in found)):
        return None
    platform = find(session)
    return platform if platform and (platform.traits.vendor_packages or declared.get("vendor_packages")) else None
