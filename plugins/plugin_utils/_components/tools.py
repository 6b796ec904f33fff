"""`gpufleet_tools`, and the module `build_tool`."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._base.versions import fields
from ...module_utils._components.tools import install
from ...module_utils._components.tools.component import SYSTEM, version_in
from ...module_utils._state.changes import decide
from .._config import inputs
from .._packages.needs import PipNeed
from .._planning import conda_source, system_packages
from .._planning.context import Context
from .._planning.questions import Questions
from .._planning.resolver import Component, Request, Resolver
from .._planning.steps import GIB, Step, removal, wanted_from

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet


class BuildTool(Resolver):
    module = "build_tool"
    options = install.OPTIONS
    repeats = True

    def add_questions(self, args: Args, questions: Questions) -> None:
        # `resolve` refuses any other name.
        if re.fullmatch(r"[\w-]+", args["name"]):
            questions.commands[f"{args['name']} version"] = [args["name"], "--version"]

    def locked_options(self, version: str) -> Args:
        return {"requirement": version, "method": "pip"}

    def accepts(self, args: Args, version: str) -> bool:
        return args["method"] in ("auto", "pip") and version in read_requirement(args["name"], args["requirement"])

    def resolve(self, args: Args, context: Context) -> Step:
        name, tools = args["name"], context.catalog.document("tools")
        if name not in tools:
            raise StackError("unknown-tool", f"The catalog has no tool {name}.", inputs.did_you_mean(name, tools))
        if args["state"] == "absent":
            meant = read_requirement(name, args["requirement"])
            versions = [each["version"] for each in context.receipts(name)]
            ours = [each for each in versions if each == SYSTEM or meant.contains(each, prereleases=True)]
            return removal(args, name, ours) if ours else Step(None, name=name)
        earlier = [step for step in context.steps if f"program:{name}" in step.provides]
        accepted = SpecifierSet()
        for each in (*(step.args for step in earlier), args):
            accepted &= read_requirement(name, each["requirement"])
        step = _choose(args, tools[name], accepted, context)
        step.provides.add(f"program:{name}")
        first = next((each for each in earlier if each.wanted), None)
        if not (first and step.wanted):
            return step
        # One version has to serve every request, or they would take turns. The first step installs it.
        if first.wanted and first.wanted.version != step.wanted.version:
            first.wanted, first.payload, first.downloads = step.wanted, step.payload, step.downloads
            first.change = decide(step.wanted, context.state)
        return Step(None, provides=step.provides, name=name)

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        if step.installs:
            yield from conda_source.can_bring(step, context)
            yield from system_packages.can_bring(step, context)


def _requests(tools: Args) -> list[Request]:
    """For `{name: requirement or options}`."""
    requests = []
    for name, value in tools.items():
        options = dict(value) if isinstance(value, Mapping) else {"requirement": value}
        if "version" in options:
            options["requirement"] = options.pop("version")
        if value is not None and value is not False:
            requests.append(Request(BuildTool(), {**options, "name": str(name).lower()}, f"gpufleet_tools.{name}"))
    return requests


def read_requirement(name: str, value: Any) -> SpecifierSet:
    """`any`, a range such as `>=3.24,<4`, or a version, which accepts its releases as everywhere else."""
    if value is True or str(value).strip().lower() in ("any", "*", "present", ""):
        return SpecifierSet()
    text = re.sub(r"\s+|v(?=\d)", "", value.lower()) if isinstance(value, str) else inputs.version(value)
    if all(re.fullmatch(r"[!<>=~]*\d[\w.*+!-]*|", part) for part in text.split(",")):  # After ===, any text would pass.
        with contextlib.suppress(InvalidSpecifier):
            return SpecifierSet(f"=={text.removesuffix('.*')}.*" if text[0].isdigit() else text)
    raise StackError("bad-value", f"{value!r} is not a version of {name}.", 'Write it like ">=3.24", "3.28.1" or any.')


def _choose(args: Args, tool: Args, accepted: SpecifierSet, context: Context) -> Step:
    name = args["name"]
    answer = context.facts["commands"][f"{name} version"]
    own = None if answer["status"] else version_in(answer["output"])
    installed = [each for each in context.receipts(name) if args["method"] in ("auto", each["inputs"]["method"])]
    for receipt in installed:
        if (own or tool["packaged"] if receipt["version"] == SYSTEM else receipt["version"]) in accepted:
            return _step(args, tool, receipt["inputs"]["method"], receipt["version"], context)
    shadowed = any(each["active"] for each in context.receipts(name))
    if own and own in accepted and args["method"] == "auto" and not shadowed:
        return Step(None, predicted={"path": None, "version": own}, name=name)
    method = args["method"]
    if method == "auto":
        packaged = not own and tool["packaged"] in accepted
        system = packaged and (context.facts["root"] or not conda_source.available(context))
        method = "pip" if "pip" in tool else "system" if system else "conda"
    if method != "system" and method not in tool:
        raise StackError("bad-value", f"{name} cannot be installed with {method}.", "Choose another method.")
    return _step(args, tool, method, SYSTEM if method == "system" else _release(name, tool, accepted), context)


def _release(name: str, tool: Args, accepted: SpecifierSet) -> str:
    """The catalog's first release that fits, else one that the requirement itself names."""
    named = sorted((each.version.removesuffix(".*") for each in accepted), key=fields, reverse=True)
    release = next((version for version in (*tool["releases"], *named) if version in accepted), None)
    if release is None:
        remedy = f"The catalog has {', '.join(tool['releases'])}; any other can be named exactly."
        raise StackError("unknown-version", f"No release of {name} is {accepted}.", remedy)
    return release


def _step(args: Args, tool: Args, method: str, version: str, context: Context) -> Step:
    step = Step(wanted_from(args, args["name"], version, inputs={"method": method}))
    step.prefix_bytes = step.download_bytes = GIB // 8
    if method == "pip":
        wheel = tool["pip"]
        requirements = [f"{wheel['package']}=={version}.*"]
        step.payload = install.Payload(pip=requirements, folder=wheel["folder"], into=wheel["into"])
        step.downloads.pip = [PipNeed(requirements)]
    elif method == "conda":
        step.payload = install.Payload(programs=tool.get("programs", [args["name"]]))
        conda_source.bring(step, context, [f"{tool['conda']}={version}"])
    else:
        system_packages.bring(step, context, [tool["system"]])
    return step


_ROLE = r"""
short_description: Install the declared build tools
variable:
  - Maps V(cmake), V(ninja), V(ccache) or V(git-lfs) to a requirement, such as V(>=3.24) or V(any).
  - A mapping in its place takes the options of M(gpufleet.stack.build_tool).
by_name: true
options:
  version: {description: Another name for C(requirement)., type: raw}
fact: each tool under its name, unless the host had it already
example: |
  gpufleet_tools: {cmake: ">=3.24", ninja: any}
"""

COMPONENT = Component(
    "tools", 30, [BuildTool], requests=_requests, parts=lambda catalog: catalog.document("tools"), role=_ROLE
)
