"""A host's conda environments, solved here, as package files and a list for each."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from .._collection import (
    Artifact,
    HostSurvey,
    Packages,
    Session,
    StackError,
    System,
    conda,
    find_conda,
    link_or_copy,
    query,
    redact_text,
    to_lend,
    write_text,
)
from .fetching import Fetching

_SECONDS_TO_SOLVE = 1800


def fetch(fetching: Fetching, survey: HostSurvey, scratch: Path) -> dict[str, list[str]]:
    """Fills `scratch/packages`, and returns what that covers."""
    folder, wanted = scratch / "packages", survey.wanted("conda")
    lent = to_lend(survey.system["arch"])
    if lent:
        link_or_copy(os.path.realpath(lent), folder / "micromamba")
    elif not survey.system["conda"]:
        raise conda.MISSING
    for step, packages in {each.covers[0]: (step, each) for step, each in wanted}.values():
        with survey.session(step, fetching.progress) as session:
            records = _solve(session, packages, survey.system)
        for record in records:
            file = fetching.obtain(survey, step, Artifact(record["url"], record.get("sha256") or None, "url"))
            link_or_copy(file.path, folder / record["fn"])
        write_text(folder / conda.list_name(packages.wanted), "".join(f"{record['fn']}\n" for record in records))
    return {wanted[0][1].profile: sorted({each.covers[0] for _, each in wanted})}


def addresses(session: Session, packages: Packages) -> Iterator[str]:
    """A channel that has only a name is wherever conda's settings say, so this machine's conda is asked."""
    choices = conda.channel_choices(packages.options["channels"], session.params.get("mirrors"))
    for channel in dict.fromkeys(channel for choice in choices for channel in choice):
        if "://" not in channel:
            env = {**session.env, "CONDA_CHANNELS": channel}
            with contextlib.suppress(ValueError, LookupError, StopIteration):
                known = json.loads(query([find_conda(env) or "conda", "info", "--json"], env).output)["channels"]
                channel = next(url for url in known if f"/{channel}/" in url).rpartition("/")[0]
        yield channel


def _solve(session: Session, packages: Packages, system: System) -> list[dict[str, str]]:
    program = find_conda(session.env)
    if not program:
        message = f"Fetching {packages.wanted[0]} needs micromamba, mamba or conda on this machine."
        raise StackError("conda-missing", message, "Install one of them.")
    env = {**session.env, "MAMBA_ROOT_PREFIX": str(session.work_dir / "cache" / "mamba")}
    env.update(
        CONDA_OVERRIDE_GLIBC=system["glibc"] or "", CONDA_OVERRIDE_CUDA="", CONDA_OVERRIDE_ARCHSPEC=system["arch"]
    )
    # A cache with no packages in it, so that every package is listed with its address.
    env["CONDA_PKGS_DIRS"] = str(session.work_dir / "cache" / "conda-indexes")
    env["CONDA_SUBDIR"] = f"linux-{system['arch'].replace('x86_64', '64')}"
    command = [program, "create", "--yes", "--dry-run", "--json", "--prefix", str(session.temporary / "solved")]
    session.progress(f"solving {' '.join(packages.wanted)}")
    for channels in conda.channel_choices(packages.options["channels"], session.params.get("mirrors")):
        sources = ["--override-channels", *(f"--channel={channel}" for channel in channels)]
        done = query([*command, *sources, *conda.specs(packages.wanted)], env, _SECONDS_TO_SOLVE)
        if not done.status:
            actions = json.loads(done.output)["actions"]
            order = [record["name"] for record in actions["LINK"]]
            return sorted(actions["FETCH"], key=lambda record: order.index(record["name"]))
    message = f"conda cannot solve {' '.join(packages.wanted)}: {redact_text(' '.join(done.output.split()))[-400:]}"
    raise StackError("package-unavailable", message, "Check the versions, channels and gpufleet_proxy.")
