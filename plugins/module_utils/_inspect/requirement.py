"""How pip fetches the wheel of a requirement without running any of its code."""

from __future__ import annotations

import re

from .._base.errors import StackError
from .._base.redact import redact_text

# pip runs a package's build code for a path or URL in spite of --only-binary, so only a name with versions passes.
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w., -]*\])?(\s*(===?|[<>]=?|[~!]=)\s*[\w.*+!-]+\s*,?)*")


def download_arguments(requirement: str, folder: str, python_version: str | None) -> list[str]:
    if not _REQUIREMENT.fullmatch(requirement.strip()):
        raise StackError(
            "input-unknown",
            f"{redact_text(requirement)} is neither a path that exists nor a requirement.",
            "Give a name with optional versions, such as lmdeploy==0.7.1. For a URL, download the file first.",
        )
    arguments = ["download", "--no-deps", "--only-binary=:all:", "--no-input", "--disable-pip-version-check"]
    arguments += ["--python-version", python_version] if python_version else []
    return [*arguments, "--quiet", "--dest", folder, requirement]


def unavailable(requirement: str, pip_output: str) -> StackError:
    lines = pip_output.strip().splitlines() or ["it gave no reason"]
    retries = [line for line in lines if "Retrying" in line]
    errors = [line for line in lines if "ERROR" in line]
    # The last retry names a network fault. Of pip's two closing errors, the first lists the versions.
    candidates = retries[-1:] or errors[-2:] or lines[-1:]
    reason = re.sub(r"^(ERROR|WARNING): ", "", candidates[0]).rstrip(".")
    return StackError(
        "wheel-unavailable",
        f"pip fetched no wheel for {requirement}: {reason}.",
        "Check the name, the index and the Python version. If there is only an sdist, download it and inspect it.",
    )
