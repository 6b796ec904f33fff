"""`gpufleet_platform`, and the module `gpu_platform`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._components.platform import adoption, proof
from .._planning import platforms
from .._planning.context import Context
from .._planning.resolver import Component, Request, Resolver
from .._planning.steps import Step, wanted_from


class GpuPlatform(Resolver):
    module = "gpu_platform"
    options = adoption.OPTIONS

    def resolve(self, args: Args, context: Context) -> Step:
        if args["state"] == "absent":
            return Step(wanted_from(args, "platform", None, id="platform"))
        declared = args["platform"] or {}
        # A CUDA toolkit is the business of gpufleet_cuda, unless its folder is named here.
        platform = None if declared.get("kind") == "cuda" and not declared["path"] else platforms.of(args, context)
        rocm = context.step("rocm")
        if not platform or (rocm and rocm.platform == platform and not platform.traits.vendor_packages):
            # Whatever was adopted before would go on leading env.sh to another compiler.
            return Step(wanted_from({**args, "state": "absent"}, "platform", None, id="platform"))
        inputs = {
            "platform_path": platform.path,
            "version": platform.version,
            "vendor_packages": str(declared.get("vendor_packages")),
        }
        wanted = wanted_from(args, "platform", platform.version, id="platform", inputs=inputs)
        wanted.stageable = platforms.can_be_staged(wanted, context)
        return Step(wanted, proof.Payload(platform=platform.to_dict()), platform=platform)

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        yield from platforms.host_compiler(context)


def _requests(value: Args) -> Iterable[Request]:
    """The variable is a setting too, so it reaches the module as the default of its option `platform`."""
    return [Request(GpuPlatform(), {}, "gpufleet_platform")]


_ROLE = r"""
short_description: Adopt the host's ROCm, DTK or PPU SDK
description: Puts the platform's environment into C(env.sh), proves its compiler, and pins the vendor's Python packages.
variable: The platform that the stack builds with. What is left out is detected.
example: |
  gpufleet_platform: {kind: dcu, path: /opt/dtk-24.04}
"""

# After Python, whose vendor packages it pins.
COMPONENT = Component("platform", 46, [GpuPlatform], requests=_requests, role=_ROLE)
