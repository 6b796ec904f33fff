"""Resolves a need for a host. Hosts that are alike share the work."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TypedDict

from ...module_utils._base.errors import Problem, StackError
from ...module_utils._base.options import Args
from ...module_utils._base.redact import redact_text
from ...module_utils._components.pip.survey import Survey
from ...module_utils._facts.distributions import name_of
from ...module_utils._net import index
from ...module_utils._net.download import file_name
from ...module_utils._tools import vendor_builds
from .._transport.store import Store
from . import program, tasks, uv
from .needs import PipNeed
from .release_files import ReleaseFiles
from .tasks import Chosen

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.requirements import Requirement

# With these, only pip knows what it would install.
_PIPS_OWN = ("no-binary", "client-cert")


class Resolution(TypedDict):
    packages: dict[str, Chosen] | None
    """None if the controller cannot tell."""
    left: list[str]
    """What it has left out, with all that this requires."""
    problem: Problem | None
    unchecked: str
    """What the controller could not find out, and why."""
    refused: bool
    warnings: list[str]


@dataclass
class Resolving:
    """For one step of one host."""

    store: Store
    args: Args
    run_folder: Path
    """Where the hosts of one run leave their results."""

    @property
    def _run(self) -> Store:
        return Store(str(self.run_folder), None, self.store.progress)

    def environment(self, settings: Mapping[str, str]) -> dict[str, str]:
        return self.store.environment(self.args, index.environment(os.environ, network_settings(settings)))

    def resolve(self, need: PipNeed, survey: Survey, lacking: Sequence[str] = ()) -> Resolution:
        """`lacking` are packages that will be installed by then, from where the controller cannot tell."""
        translation = tasks.translate(need, survey, self.args.get("mirrors"))
        translation.task.overrides += [
            tasks.never(name) for name in lacking if name not in map(name_of, need.requirements)
        ]
        direct = {name_of(text) for text in need.requirements}
        protected = {} if self.args.get("force") else survey["vendors"]
        translation.task.constraints += [
            f"{name}=={version}" for name, version in protected.items() if name not in direct
        ]

        def work() -> Resolution:
            resolution = Resolution(packages=None, left=[], problem=None, unchecked="", refused=False, warnings=[])
            try:
                self._fill(resolution, translation, survey, need)
            except uv.Unchecked as reason:
                resolution["unchecked"] = redact_text(
                    f"Versions, conflicts and the download's size are not checked: {reason}"
                )
                resolution["refused"] = isinstance(reason, uv.Refused)
            except StackError as error:
                resolution["problem"] = _explained(error, need, protected).to_dict()
            for name, each in (resolution["packages"] or {}).items():
                is_plain = each["kind"] != "installed" and "+" not in each["version"]
                if name in protected and is_plain and "+" in protected[name]:
                    resolution["problem"] = vendor_builds.replaced_error(
                        name, protected[name], each["version"]
                    ).to_dict()
            return resolution

        task = {**asdict(translation.task), "left_out": translation.left_out, "unseen": sorted(translation.unseen)}
        task["of_preset"] = need.of_preset
        subject = [task, survey["settings"], survey["abi"], protected, need.closed_by, self.args.get("proxy")]
        return self._run.once_a_run(subject, work)

    def _fill(self, resolution: Resolution, translation: tasks.Translation, survey: Survey, need: PipNeed) -> None:
        task, unseen, env = translation.task, translation.unseen, self.environment(survey["settings"])
        for name in filter(survey["settings"].get, _PIPS_OWN):
            raise uv.Unchecked(f"pip's setting {name} is one that only pip can follow.")
        if not re.match(r"cpython-\d+m?-.*gnu", survey["abi"]):
            raise uv.Unchecked(f"this Python is a {survey['abi']}.")
        try:
            executable = program.find(self.store.folder, env)
        except (StackError, OSError) as error:
            raise uv.Unchecked(error) from None
        logins = [*task.indexes, *task.links, *task.files, *need.project_indexes]
        files = ReleaseFiles(self.store, self.args, env, task, logins, self._run)
        try:
            with tempfile.TemporaryDirectory(dir=self.run_folder) as folder:
                chosen, unbuilt, warnings = uv.resolve(task, executable, files, Path(folder))
        except StackError as error:
            if unseen or translation.left_out:  # What the controller lacks may be just what is missing.
                lacking = ", ".join([*unseen, *translation.left_out])
                raise uv.Unchecked(f"only the host can read {lacking}. Without that: {error.message}") from None
            if error.id == "network-failure":
                raise uv.Unchecked(error.message) from None
            raise
        new = {name: each for name, each in chosen.items() if each["kind"] != "installed"}
        for place, names in unseen.items():
            if names & new.keys():
                raise uv.Unchecked(f"only the host has {place}, which offers {', '.join(sorted(names & new.keys()))}.")
        _require_listed(new, need)
        resolution["packages"], resolution["left"] = chosen, [*translation.left_out, *unbuilt]
        resolution["warnings"] = [*warnings, *_overruled(need.of_preset, chosen)]
        if resolution["left"]:
            resolution["unchecked"] = (
                f"{', '.join(resolution['left'])} is left to pip on the host, so it is not checked."
            )


@dataclass
class Sequential:
    """Resolves the needs of one environment in turn, each as if the earlier ones were installed."""

    chosen: dict[str, Chosen] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)

    def resolve(self, resolving: Resolving, need: PipNeed, survey: Survey) -> Resolution:
        new = {name: each for name, each in self.chosen.items() if each["kind"] != "installed"}
        installed = {name: each for name, each in survey["installed"].items() if name not in new}
        installed.update(
            {
                name: {"version": each["version"], "requires": each["requires"]}
                for name, each in new.items()
                if each["kind"] == "sdist"
            }
        )
        files = [
            each["url"] + (f"#sha256={each['sha256']}" if each["sha256"] else "")
            for each in new.values()
            if each["kind"] == "wheel"
        ]
        need = replace(
            need,
            files=[*need.files, *files],
            preferred={**need.preferred, **{name: each["version"] for name, each in new.items()}},
        )
        need.hashes = {name: [] for name in new} | need.hashes  # What earlier entries bring need not be listed.
        resolution = resolving.resolve(need, {**survey, "installed": installed}, self.lacking)
        if resolution["packages"] is None:
            self.lacking += map(name_of, need.requirements)
            return resolution
        self.lacking += resolution["left"]
        for name, each in resolution["packages"].items():
            if name in new and new[name]["version"] == each["version"]:
                resolution["packages"][name] = {**each, "kind": "installed"}
            else:
                self.chosen[name] = each
        return resolution


def network_settings(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if name in ("cert", "proxy")}


def outdated_lock(lock: str, why: str) -> StackError:
    return StackError(
        "lock-outdated",
        f"The declaration no longer fits {lock}: {why}",
        "Run gpufleet lock, and review what it changes.",
    )


def _overruled(constraints: Sequence[str], chosen: Mapping[str, Chosen]) -> Iterator[str]:
    for text in constraints:
        name = name_of(text)
        if name in chosen and not Requirement(text).specifier.contains(chosen[name]["version"], True):
            yield f"The preset needs {text}, but {name} is pinned to {chosen[name]['version']}, so parts may not work."


def _require_listed(new: Mapping[str, Chosen], need: PipNeed) -> None:
    unlisted = sorted(new.keys() - need.hashes.keys()) if need.closed_by else []
    if unlisted and need.is_locked:
        raise outdated_lock(need.closed_by, f"it lacks {', '.join(unlisted)}.")
    if unlisted:
        message = f"{need.closed_by} has hashes, and none for {', '.join(unlisted)}."
        raise StackError("bad-value", message, "With hashes, list every package, dependencies too.")
    for name, each in new.items():
        if each["sha256"] and each["sha256"] not in (need.hashes.get(name) or [each["sha256"]]):
            file, listing = file_name(each["url"]), need.closed_by or "the lock"
            message = f"The index's {file} has the hash {each['sha256']}, which {listing} does not list."
            raise StackError(
                "download-corrupt", message, "Check the index and its mirrors. If the file is right, update the hashes."
            )


def _explained(error: StackError, need: PipNeed, protected: Mapping[str, str]) -> StackError:
    for name, version in protected.items():
        if error.id == "pip-conflict" and f"{name}=={version}" in error.message:
            remedy = (
                f"{name} {version} is a GPU vendor's build, so the plain one does not take its place. "
                "Declare the vendor's build of a release that fits, or choose packages that accept this one."
            )
            return StackError(error.id, error.message, remedy)
    return outdated_lock(need.closed_by, error.message) if need.is_locked and error.id == "pip-conflict" else error
