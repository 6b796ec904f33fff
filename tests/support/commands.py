"""Run a program, and show its output if it fails."""

import shlex
import shutil
import subprocess
from pathlib import Path

from support import tiers


class CommandFailed(AssertionError):
    def __init__(self, command: str, result: subprocess.CompletedProcess):
        super().__init__(f"{command}\nexited with {result.returncode}\n{result.stdout}{result.stderr}")


def execute(*arguments: str | Path, **options) -> str:
    words = [str(argument) for argument in arguments]
    if words[0] in tiers.TOOLS:
        tiers.require("tools", words[0])
    result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    if result.returncode:
        raise CommandFailed(shlex.join(words), result)
    return result.stdout


def program(name: str) -> Path:
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    if found is None:
        raise FileNotFoundError(f"these tests need {name} on PATH")
    return Path(found).resolve()
