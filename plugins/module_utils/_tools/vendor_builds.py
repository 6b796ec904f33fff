"""Keeps the vendor's builds of torch and Triton in place, where an index would hand out CUDA builds of them."""

from __future__ import annotations

import contextlib
import json
import re
from pathlib import Path
from typing import Collection, Iterable, Iterator, Mapping

from .._base.errors import StackError
from .._base.files import read_document, read_text, remove, sha256_data, write_text
from .._base.prefix import VENDOR_CONSTRAINTS, VENDOR_PINS, Prefix
from .._base.process import Argument
from .._facts import distributions, torch_builds
from .._facts.distributions import Distribution, name_of
from .._facts.platforms.description import Platform
from .._inspect.report import inspect
from .._runtime import current_platform, current_python
from .._runtime.checks import Check, passed
from .._runtime.session import Session
from . import requirements

FORMAT = 1
_STOCK_LABEL = re.compile(r"cu\d+|rocm[\d.]+")
_NVIDIA_REQUIREMENT = re.compile(r"^Requires-Dist: *(nvidia[-_](?:cu|nccl)[\w-]+)(?!.*\bextra\b)", re.MULTILINE)
_LABELLED = re.compile(r"\s*([\w.-]+)(?:\[.*\])?\s*===?\s*([\w.!]+\+([\w.]+))")
_LIBRARIES_READ = 4
_TORCH_FAMILY = ("torch", "torchvision", "torchaudio")
_PLAIN_LABEL = re.compile(r"(cpu[\w.]*|cu\d+[\w.]*)?")


def names(session: Session, platform: Platform) -> list[str]:
    declared = (session.params.get("platform") or {}).get("vendor_packages")
    return [name_of(name) for name in (platform.traits.vendor_packages if declared is None else declared)]


def constraints(prefix: Prefix) -> list[str]:
    """`===`, since `==2.5.1` would also accept 2.5.1+cu124."""
    return [f"{name}==={pin['version']}" for name, pin in _read(prefix).items()]


def pin(session: Session, platform: Platform, trusted: Collection[str] = ()) -> None:
    """Adds the vendor packages of the stack's Python, unless they are another vendor's. Earlier pins stand."""
    wanted = names(session, platform)
    pins = {name: each for name, each in _read(session.prefix).items() if name in wanted}
    for build in _installed(session, wanted):
        if build.name not in pins and (build.name in trusted or not foreign_sign(build, platform)):
            pins[build.name] = _pin_of(build)
    _write(session.prefix, pins)


def forget(prefix: Prefix) -> None:
    remove(_path(prefix))
    remove(prefix.state_file(VENDOR_CONSTRAINTS))


def of_gpu_vendors(site_folders: Iterable[str]) -> dict[str, str]:
    """The versions of torch and its companions that are built for other GPUs than those of the plain build."""
    found = {
        name: each for folder in reversed(list(site_folders)) for name, each in distributions.installed(folder).items()
    }
    torch = torch_builds.installed(str(found["torch"].folder.with_name("torch"))) if "torch" in found else None
    unlabelled = ["torch"] if torch and torch.kind not in ("cuda", torch_builds.CPU) else []
    family = (found[name] for name in _TORCH_FAMILY if name in found)
    return {each.name: each.version for each in family if each.name in unlabelled or is_vendors(each.version)}


def is_vendors(version: str) -> bool:
    return not _PLAIN_LABEL.fullmatch(version.partition("+")[2])


def replaced_error(name: str, version: str, plain: str) -> StackError:
    message = f"{name} {version} is a GPU vendor's build, and this would put the plain {name} {plain} in its place."
    remedy = "Declare the vendor's build, with its label and index_url. To have the plain one, set force: true."
    return StackError("vendor-build-replaced", message, remedy)


@contextlib.contextmanager
def guarding(
    session: Session, python: Argument, arguments: Iterable[Argument], unpinned: Collection[str]
) -> Iterator[None]:
    """Around a pip install. A pin moves only for our own build, or a requirement with the vendor's label."""
    platform = current_platform.vendors_own(session) if str(python) == _stack_python(session) else None
    if not platform:
        yield
        return
    pin(session, platform)
    pins, ours = _read(session.prefix), [name_of(name) for name in unpinned]
    labelled = filter(None, (_LABELLED.match(str(argument)) for argument in arguments))
    asked = {name_of(match[1]): match[2] for match in labelled if _has_label(match[3], platform)}
    staying = [name for name in pins if name not in ours and asked.get(name) in (None, pins[name]["version"])]
    _write(session.prefix, {name: pins[name] for name in staying})
    try:
        yield
    except BaseException:
        _write(session.prefix, pins)
        raise
    pin(session, platform, ours)
    _refuse_replaced(session, platform)


def checks(session: Session) -> Iterator[Check]:
    platform = current_platform.vendors_own(session)
    for build in _refuse_replaced(session, platform) if platform else ():
        yield passed(build.name, f"{build.version} is the vendor's build, as far as its files and label show")


def foreign_sign(build: Distribution, platform: Platform) -> str | None:
    """What shows that a package was built for another vendor. Its files outrank its label, which may be absent."""
    label = build.version.partition("+")[2]
    accelerators = _accelerators(build)
    if platform.traits.accelerator in accelerators and not label.startswith("rocm"):
        return None
    requirement = _NVIDIA_REQUIREMENT.search(read_text(build.folder / "METADATA") or "")
    if requirement:
        return f"it requires {requirement[1]}"
    if _has_label(label, platform):
        return None
    if _STOCK_LABEL.fullmatch(label):
        return f"its label is +{label}"
    if any(name.endswith("/bin/ptxas") for name in build.files()):
        return "it carries NVIDIA's ptxas"
    return f"its libraries are built for {' and '.join(sorted(accelerators))}" if accelerators else None


def _refuse_replaced(session: Session, platform: Platform) -> list[Distribution]:
    pins, builds = _read(session.prefix), _installed(session, names(session, platform))
    for build in (each for each in builds if pins.get(each.name) != _pin_of(each)):
        pinned, sign = pins.get(build.name, {}).get("version"), foreign_sign(build, platform)
        if pinned and not sign and platform.traits.accelerator not in _accelerators(build):
            sign = f"its files are not those of the pinned {pinned}"
        if sign:
            raise StackError(
                "vendor-build-replaced",
                f"{build.name} {build.version} in {build.folder.parent} is not the vendor's build: {sign}.",
                f"Uninstall it, and declare the build for the {platform.traits.title} in gpufleet_pip, "
                f"as in {build.name}=={pinned or 'VERSION+LABEL'}.",
            )
    return builds


def _stack_python(session: Session) -> str | None:
    return current_python.of_stack(session.prefix) or session.params.get("python")


def _installed(session: Session, wanted: Iterable[str]) -> list[Distribution]:
    """Also those that a venv sees in its base, where vendors' images keep them."""
    python = _stack_python(session)
    found: dict[str, Distribution] = {}
    for folder in reversed(requirements.search_path(python, session.env) if python else []):
        found.update(distributions.installed(folder))
    return [found[name] for name in wanted if name in found]


def _pin_of(build: Distribution) -> dict[str, str]:
    """The hashes in its RECORD, less those of what pip writes itself."""
    rows = (read_text(build.folder / "RECORD") or "").splitlines()
    own = sorted(row for row in rows if not re.search(r"^\.\.|\.dist-info/|\.pyc,", row))
    return {"version": build.version, "files": sha256_data(own)}


def _accelerators(build: Distribution) -> set[str]:
    """Of its largest libraries, which is where device code is."""
    libraries = [build.folder.parent / name for name in build.files() if re.search(r"\.so[.\d]*$", name)]
    found = set()
    for library in sorted(libraries, key=lambda path: path.lstat().st_size)[-_LIBRARIES_READ:]:
        with contextlib.suppress(StackError):
            found.add(inspect(str(library))["accelerator"])
    return found - {"none"}


def _has_label(label: str, platform: Platform) -> bool:
    return any(mark in label.lower() for mark in platform.traits.vendor_labels)


def _path(prefix: Prefix) -> Path:
    return prefix.state_file(VENDOR_PINS)


def _read(prefix: Prefix) -> dict[str, dict[str, str]]:
    return dict((read_document(_path(prefix), FORMAT) or {}).get("pins", {}))


def _write(prefix: Prefix, pins: Mapping[str, Mapping[str, str]]) -> None:
    write_text(_path(prefix), json.dumps({"format": FORMAT, "pins": pins}, indent=1) + "\n")
    write_text(prefix.state_file(VENDOR_CONSTRAINTS), "".join(f"{line}\n" for line in constraints(prefix)))
