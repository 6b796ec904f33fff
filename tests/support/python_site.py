"""An index of tiny wheels, and local hosts that install from it by the real command."""

import hashlib
import json
import zipfile
from pathlib import Path

from support import package_index
from support.command_line import document
from support.local import in_prefix
from support.nvidia_libraries import write_wheel
from support.playbooks import Controller
from support.servers import FileServer


class PythonSite:
    def __init__(self, controller: Controller, host: dict, server: FileServer, folder: Path):
        self.controller, self.server, self.folder, self._host = controller, server, folder, host
        self.index = f"{server.url}/simple"
        self.variables: dict = {"gpufleet_indexes": {"url": self.index}}
        self.names = ["a"]
        # The index is to be the only source, whatever this machine's pip is told.
        controller.environment = {
            name: value for name, value in controller.environment.items() if not name.startswith("PIP_")
        }
        controller.environment["PIP_CONFIG_FILE"] = "/dev/null"

    def wheel(self, name: str, version: str, *requires: str, code: str = "") -> Path:
        """Its module has `version`, and its command prints that."""
        files = {
            f"{name}/__init__.py": f"version = {version!r}\ndef main():\n    print(version)\n{code}".encode(),
            f"{name}-{version}.dist-info/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n".encode(),
        }
        metadata = "".join(f"Requires-Dist: {each}\n" for each in requires)
        return write_wheel(self.folder / "wheels", name, version, "py3-none-any", files, metadata)

    def publish(self, name: str, version: str, *requires: str, code: str = "", day: str = "") -> str:
        """Returns its hash."""
        wheel = self.wheel(name, version, *requires, code=code)
        package_index.publish(self.server, "simple", wheel, day=day)
        return self.hash(wheel)

    def program_wheel(self, name: str, version: str) -> Path:
        path = write_wheel(self.folder / "wheels", name, version, "py3-none-any", {})
        program = zipfile.ZipInfo(f"{name}/bin/{name}")
        program.external_attr = 0o100755 << 16
        with zipfile.ZipFile(path, "a") as wheel:
            wheel.writestr(program, f"#!/bin/sh\necho {version}\n")
        return path

    @staticmethod
    def hash(file: Path) -> str:
        return hashlib.sha256(file.read_bytes()).hexdigest()

    def downloads(self, name: str, version: str) -> int:
        """Of the whole file. uv reads a wheel's metadata with requests for a range."""
        own = (each for each in self.server.requests if each.path.endswith(f"/{name}-{version}-py3-none-any.whl"))
        return sum(each.method == "GET" and "Range" not in each.headers for each in own)

    def inventory(self, pip: list | None, **variables) -> Path:
        hosts = {
            name: {
                **self._host,
                "gpufleet_prefix": self.prefix(name),
                "gpufleet_work_dir": self.folder / f"work-{name}",
            }
            for name in self.names
        }
        declared = {f"gpufleet_{name}": value for name, value in {"pip": pip, **variables}.items() if value is not None}
        return self.controller.inventory(hosts, self.variables | declared)

    def run(self, command: str, pip: list | None = None, *flags, status: int = 0, **variables) -> dict:
        """The first host's part of the result."""
        hosts = document(self.controller, command, "-i", self.inventory(pip, **variables), *flags, status=status)[
            "hosts"
        ]
        declared = json.dumps(pip, default=str)
        assert "PIP_NO_BINARY" in declared or "git+" in declared or "are not checked" not in str(hosts)
        return hosts[min(hosts)]

    def prefix(self, host: str = "a") -> Path:
        return self.folder / f"prefix-{host}"

    def venv(self) -> Path:
        return (self.prefix() / "gpufleet/venv").resolve()

    def file(self, name: str) -> Path:
        return next(self.venv().glob("lib/*/site-packages")) / name

    def shell(self, command: str, host: str = "a") -> str:
        return in_prefix(self.prefix(host), command, env=self.controller.environment)

    def versions(self, *names: str, host: str = "a") -> list[str]:
        """As a user's Python imports them. `-` for one that it cannot."""
        return [self.shell(f"python -c 'import {name}; {name}.main()' 2>/dev/null || echo -", host) for name in names]


def changes(host: dict) -> list[tuple]:
    return [(each["component"], each["action"]) for each in host["changes"]]
