"""`checks.tests` of a wheel. They run before it is installed, in a venv that is laid over its Python."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Sequence

from ..._base.errors import StackError
from ..._base.files import locked, write_text
from ..._base.redact import redact_text
from ..._facts.distributions import name_of
from ..._tools import pip
from .. import sources
from ..build_venv import BuildVenv, Choosing
from ..toolchain import Toolchain
from ..wheel_file import Wheel
from . import run as _run
from . import text
from .classes import Results


def run(toolchain: Toolchain, wheels: Sequence[Path]) -> Results | None:
    """The sorted results, or None if no tests are asked for. `wheels` are the one built and those it depends on."""
    session, spec = toolchain.session, toolchain.spec
    if "tests" not in spec.checks:
        return None
    options = spec.checks["tests"]
    requirements = ["pytest", *options.get("requirements", ())]
    built = [Wheel(path) for path in wheels]
    choosing = Choosing(spec.day, [*toolchain.against, *(name_of(each.name) for each in built)]) if spec.day else None
    if choosing and session.params["dependencies"]:
        requirements += [text for each in built for text in each.requirements]
    purpose = [f"{spec.name}-tests", requirements]
    venv = BuildVenv(session, toolchain.python, purpose, toolchain.packages["folders"], choosing)
    folder = session.work_dir / "tests" / venv.folder.name
    with locked(folder.with_name(f"{folder.name}.lock"), session.progress), session.scratch() as scratch:
        source = _source(toolchain, scratch)
        env = _environment(toolchain, venv)
        venv.provide(requirements, env)
        _install(toolchain, venv, wheels, env, scratch)
        results = _run.run(
            session,
            venv.python,
            source,
            folder,
            {**env, **options.get("env", {})},
            paths=options.get("paths", ()),
            args=options.get("args", ()),
            launcher=session.params.get("launcher") or (),
            timeout=options.get("timeout"),
        )
    report = "\n".join([*text.lines(results), ""])
    results["report"] = str(Path(session.log.path or folder).with_suffix(".tests.log"))
    write_text(Path(results["report"]), redact_text(report, session.secrets), durable=False)
    if results["failed"]:
        message = f"The tests of {spec.name}: {text.summary(results)}. They are sorted in {results['report']}."
        if not options.get("allow_failures"):
            remedy = "Mend them, or set checks.tests.allow_failures to install it all the same."
            raise StackError("tests-failed", message, remedy)
        session.warn(message)
    return results


def _source(toolchain: Toolchain, scratch: Path) -> Path:
    """The very source that the wheel was built from, even if another host built it."""
    if toolchain.session.params["editable"]:
        return Path(toolchain.spec.source.location)
    sources.place(toolchain.session, toolchain.spec, scratch / "source")
    return scratch / "source"


def _environment(toolchain: Toolchain, venv: BuildVenv) -> dict[str, str]:
    session, platform = toolchain.session, toolchain.platform
    env = session.stack_env()
    if platform:
        env = platform.environment(env, toolchain.targets)
    return {**venv.on_path(env), **(session.params.get("secret_env") or {}), "PYTHONNOUSERSITE": "1"}


def _install(
    toolchain: Toolchain, venv: BuildVenv, wheels: Sequence[Path], env: Mapping[str, str], scratch: Path
) -> None:
    session, name, files = toolchain.session, toolchain.spec.name, list(map(str, wheels))
    own = [Wheel(path).name for path in wheels]
    # First, since pip would keep another build of the same version.
    forced = ["install", "--force-reinstall", "--no-deps", "--no-index", *files]
    pip.run(session, venv.python, forced, f"Installing {name} for its tests", env, unpinned=own)
    if session.params["dependencies"]:
        write_text(scratch / "pins.txt", "".join(f"{each}=={version}\n" for each, version in toolchain.against.items()))
        whole = ["install", "--constraint", str(scratch / "pins.txt"), *files]
        pip.run(session, venv.python, whole, f"Installing what {name} depends on, for its tests", env, unpinned=own)
