"""gpufleet as users install it: far from the checkout, and with no venv activated."""

import os
import shutil
import sys
from pathlib import Path

import yaml

from support.commands import execute
from support.playbooks import PROGRAMS, REPOSITORY

NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "dist")
SITE = [{"name": "Provision", "ansible.builtin.import_playbook": "gpufleet.stack.site"}]


class Outside:
    """A user's folder. Every installation in it shares the downloads and the build, as any two stacks do."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.source = shutil.copytree(REPOSITORY, folder / "source", symlinks=True, ignore=NOT_SOURCE)
        shutil.copytree(REPOSITORY / "examples/gpu_saxpy", folder / "gpu_saxpy", ignore=NOT_SOURCE)
        (folder / "site.yml").write_text(yaml.safe_dump(SITE))
        path = os.pathsep.join(each for each in os.environ["PATH"].split(os.pathsep) if Path(each) != PROGRAMS)
        ours = ("ANSIBLE_", "PYTHON", "VIRTUAL_ENV")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env.update(PATH=path, ANSIBLE_HOME=str(folder / "ansible"), XDG_STATE_HOME=str(folder / "state"))
        self.run(sys.executable, "-m", "hatchling", "build", "--target=wheel", cwd=self.source)
        self.run(PROGRAMS / "ansible-galaxy", "collection", "build", "--output-path=dist", cwd=self.source)
        (self.wheel,), (self.tarball,) = (self.source.glob(f"dist/*.{kind}") for kind in ("whl", "tar.gz"))

    def run(self, *command, cwd=None) -> str:
        return execute(*command, cwd=cwd or self.folder, env=self.env)

    def install(self, name: str, *requirements, python=sys.executable) -> Path:
        """A new venv's folder of programs."""
        self.run(python, "-m", "venv", "--without-pip", name)
        programs = self.folder / name / "bin"
        pins = [] if "ansible-core" in str(requirements) else [f"--constraint={REPOSITORY / 'requirements.txt'}"]
        self.run(
            sys.executable,
            "-m",
            "pip",
            f"--python={programs / 'python'}",
            "install",
            "--no-compile",
            *pins,
            *requirements,
        )
        return programs

    def inventory(self, name: str, **stack) -> str:
        variables = {
            "ansible_connection": "local",
            "ansible_python_interpreter": "{{ ansible_playbook_python }}",
            "gpufleet_prefix": f"{self.folder}/{name}-stack",
            "gpufleet_work_dir": f"{self.folder}/work",
            "gpufleet_store": f"{self.folder}/work",
            "gpufleet_cuda": {"method": "pip", "version": "auto"},
            "gpufleet_wheels": [{"name": "gpu-saxpy", "path": "gpu_saxpy", "recipe": "gpu_saxpy/recipe.yml"}],
        }
        (self.folder / f"{name}.yml").write_text(yaml.safe_dump({"all": {"hosts": {"localhost": variables | stack}}}))
        return f"{name}.yml"

    def has_main_job(self, name: str) -> bool:
        script = f". {name}-stack/gpufleet/env.sh && command -v nvcc && python -c 'import gpu_saxpy as m; print(m)'"
        nvcc, module = self.run("sh", "-c", script).splitlines()
        shutil.rmtree(self.folder / f"{name}-stack")
        return all(f"{self.folder}/{name}-stack/" in line for line in (nvcc, module))
