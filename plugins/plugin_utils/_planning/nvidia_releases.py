"""What the catalog knows of one of NVIDIA's libraries, and which of its builds suits a host."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._base.versions import fields, newest, satisfies, series
from ...module_utils._components.nvidia.products import PRODUCTS
from ...module_utils._runtime.call import Artifact
from . import cuda_rules
from .context import Context
from .steps import Step

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.specifiers import SpecifierSet

_MEGABYTE = 10**6


class Release:
    """One product at the version that `args` ask for."""

    def __init__(self, name: str, args: Args, context: Context) -> None:
        self.name, self.title = name, PRODUCTS[name].title
        self._args, self._context = args, context
        self._entry = context.catalog.document("nvidia/products")[name]
        rows = context.catalog.table(f"nvidia/{name}", "version", "cuda", "arch")
        self._rows = [row for row in rows if row["arch"] == context.vendor_arch]
        self._chosen_cuda: str | None = args["cuda_version"] or context.version_of("cuda")
        self.version = self._exact_version()
        self.cuda = self._chosen_cuda or self._likely_cuda()

    @property
    def cuda_input(self) -> str | None:
        """The major version of CUDA that the build is for. Of a user's own `src` that is not known."""
        return None if self._args["src"] else _major(self.cuda) or None

    def get(self, key: str) -> Any:
        """The catalog's value for this version."""
        value = self._entry.get(key)
        if not isinstance(value, Mapping):
            return value
        version = ".".join(map(str, fields(self.version)))
        return next((each for versions, each in value.items() if version in SpecifierSet(versions)), None)

    def packages(self, key: str, **more: str) -> list[str]:
        return [self._filled(template, **more) for template in self.get(key)]

    def archive(self) -> Artifact | None:
        row = next((row for row in self._builds() if satisfies(row["cuda"], _major(self.cuda))), None)
        if not (row or self._args["src"]) and self.get("redist"):
            row = {"url": self._filled(self.get("redist"))}
        return self._context.artifact(self._args, row)

    def estimate(self, step: Step, artifact: Artifact | None) -> None:
        download, installed = (self._entry["megabytes"][key] * _MEGABYTE for key in ("download", "installed"))
        if artifact and artifact.place == "controller" and os.path.isfile(artifact.source):
            download = os.path.getsize(artifact.source)
            installed = 2 * download
        step.download_bytes = 0 if artifact and artifact.place == "host" else download
        step.prefix_bytes = installed
        step.work_bytes = 0 if artifact else installed

    def problems(self) -> Iterator[StackError]:
        """A user's own `src` may be a build that the catalog lacks, so only the catalog's builds are judged."""
        majors = [_major(self.version)] if self.name == "cublas" else [_major(row["cuda"]) for row in self._builds()]
        if majors and _major(self.cuda) not in majors and not self._args["src"]:
            fitting = newest(row["version"] for row in self._rows if satisfies(row["cuda"], _major(self.cuda)))
            message = f"{self.title} {self.version} is built for CUDA {' and '.join(majors)}, not for {self.cuda}."
            other = f"{self.title} {fitting}" if fitting else f"a {self.title} for CUDA {_major(self.cuda)}"
            yield StackError("cuda-mismatch", message, f"Choose {other}, or another CUDA, or set cuda_version.")
        oldest = self.get("oldest_gpu")
        for gpu in self._context.facts["gpus"]:
            if oldest and gpu["vendor"] == "nvidia" and gpu["arch"] and fields(gpu["arch"][3:]) < fields(oldest[3:]):
                message = f"{self.title} {self.version} needs {oldest} or later; {gpu['name']} is {gpu['arch']}."
                yield StackError("unsupported-gpu-arch", message, f"Choose an older {self.title}.")

    def _builds(self) -> list[dict[str, str]]:
        return [row for row in self._rows if row["version"] == self.version]

    def _exact_version(self) -> str:
        loose, source = self._args["version"], self._args["src"]
        if source:
            available = re.findall(r"(?<![\d.])\d+(?:\.\d+){2,3}", os.path.basename(source))[:1]
            length = 3
        else:
            suited = [row for row in self._rows if satisfies(row["cuda"], _major(self._chosen_cuda or row["cuda"]))]
            available = [row["version"] for row in suited if satisfies(row["version"], loose)]
            available = available or [row["version"] for row in self._rows]
            length = self._entry.get("fields", 4)
        installed = [receipt["version"] for receipt in self._context.receipts(self.name)]
        if self._args["state"] == "absent" or any(satisfies(each, loose) for each in [*installed, *available]):
            return self._context.pick_version(self.name, self._args, available, self.title)
        if len(fields(loose)) >= length:
            return loose
        if available and not source:
            return self._context.pick_version(self.name, self._args, available, self.title)
        remedy = f"Give all {self._entry.get('fields', 4)} of its fields."
        raise StackError("unknown-version", f"{loose} is not an exact version of {self.title}.", remedy)

    def _likely_cuda(self) -> str:
        """With no CUDA in the stack: what it was installed for, else the host's toolkit, else the driver's newest."""
        facts = self._context.facts
        receipt = self._context.state["receipts"].get(f"{self.name}-{self.version}")
        installed = receipt["inputs"] if receipt else {}
        if self.name == "cublas":
            return series(self.version)
        toolkits = [series(toolkit["nvcc"]) for toolkit in facts["toolkits"]]
        if installed.get("cuda"):
            return next((each for each in toolkits if satisfies(each, installed["cuda"])), installed["cuda"])
        built = [row["cuda"] for row in self._builds()]
        for toolkit in toolkits:
            if not built or _major(toolkit) in map(_major, built):
                return toolkit
        driver = fields(self._context.running_driver or "")
        floors = {_major(name): row["min_driver"] for name, row in cuda_rules.releases(self._context).items()}
        runnable = [cuda for cuda in built if not driver or fields(floors.get(_major(cuda), "")) <= driver]
        return newest(runnable or built) or ""

    def _filled(self, template: str, **more: str) -> str:
        needed = 2 if re.search("{cuda_", template) else 1 if "{cuda}" in template else 0
        if len(fields(self.cuda)) < needed:
            message = f"{self.title} {self.version} is built for each version of CUDA, and nothing says for which."
            raise StackError("cuda-toolkit-not-found", message, 'Declare gpufleet_cuda, or set cuda_version: "12.6".')
        return template.format(
            version=self.version,
            release=".".join(self.version.split(".")[:3]),
            major=_major(self.version),
            cuda=_major(self.cuda),
            cuda_series=series(self.cuda),
            cuda_dashed=series(self.cuda).replace(".", "-"),
            arch=self._context.vendor_arch,
            machine=self._context.facts["arch"],
            **more,
        )


def need_pip(context: Context) -> Iterator[StackError]:
    python = context.facts["interpreters"]["3"]
    if not (python and (python["pip"] or python["ensurepip"])):
        yield from context.need_package("pip and venv", apt="python3-venv", dnf="python3-pip")


def _major(version: str) -> str:
    return version.partition(".")[0]
