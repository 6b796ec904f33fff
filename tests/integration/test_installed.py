"""The main job, run by gpufleet as users install it: far from the checkout, and with no venv activated."""

import json
import shlex
import shutil
import tarfile
import zipfile

import pytest
import yaml

from support import conda
from support.commands import execute
from support.outside import SITE, Outside
from support.servers.git import make_repository


@pytest.fixture
def outside(tmp_path):
    yield Outside(tmp_path)
    shutil.rmtree(tmp_path)


def test_the_wheel_runs_the_main_job(outside):
    from_wheel = outside.install("wheel", outside.wheel)
    applied = json.loads(outside.run(from_wheel / "gpufleet", "apply", "-i", outside.inventory("wheel"), "--json"))
    assert {"cuda", "wheel:gpu-saxpy"} <= {change["component"] for change in applied["hosts"]["localhost"]["changes"]}
    report = json.loads(outside.run(from_wheel / "gpufleet", "report", "-i", "wheel.yml", "--json"))
    assert "on path" in {check["name"] for check in report["hosts"]["localhost"]["checks"]}
    assert "gpu-saxpy" in (outside.folder / "gpufleet-report.html").read_text()
    assert outside.has_main_job("wheel")


@pytest.mark.slow
@pytest.mark.tools
def test_a_git_url_and_the_galaxy_tarball_each_run_the_main_job(outside):
    make_repository(outside.source, {".gitignore": "dist/\n"})
    from_git = outside.install("git", f"git+file://{outside.source}")
    shutil.move(outside.tarball, outside.folder)
    shutil.rmtree(outside.source)
    assert "1 host: 1 changed." in outside.run(from_git / "gpufleet", "apply", "-i", outside.inventory("git"))
    assert outside.has_main_job("git")

    ansible = outside.install("galaxy", "ansible-core")
    outside.run(ansible / "ansible-galaxy", "collection", "install", "--offline", outside.tarball.name)
    assert "failed=0" in outside.run(ansible / "ansible-playbook", "-i", outside.inventory("galaxy"), "site.yml")
    assert outside.has_main_job("galaxy")
    assert len(list(outside.folder.glob("work/builds/*/*.whl"))) == 1


def test_the_wheel_and_the_tarball_carry_the_same_whole_collection(outside):
    folders = ("catalog", "meta", "playbooks", "plugins", "roles")
    files = (path for folder in folders for path in (outside.source / folder).rglob("*") if path.is_file())
    expected = {str(path.relative_to(outside.source)) for path in files}
    with zipfile.ZipFile(outside.wheel) as wheel, tarfile.open(outside.tarball) as tarball:
        assert expected <= {name.removeprefix("ansible_collections/gpufleet/stack/") for name in wheel.namelist()}
        assert expected <= set(tarball.getnames())
        assert {"gpufleet/py.typed", "gpufleet/checks/test_files.py"} <= set(wheel.namelist())
        assert not {"src", "tests", "collections"} & set(tarball.getnames())
    assert outside.wheel.name.split("-")[1] == outside.tarball.name.removesuffix(".tar.gz").split("-")[2]


def test_the_site_runs_through_transmit_worker_and_process(controller, local_host, prefix):
    job = controller.folder / "job"
    (job / "project").mkdir(parents=True)
    (job / "project/site.yml").write_text(yaml.safe_dump(SITE))
    controller.inventory({"host": local_host}, {"gpufleet_python": {}}).parent.rename(job / "inventory")
    env = {name: value for name, value in controller.environment.items() if name != "ANSIBLE_CALLBACK_PLUGINS"}
    worker = f"ansible-runner worker --private-data-dir {shlex.quote(str(controller.folder / 'worker'))}"
    pipeline = f"ansible-runner transmit job -p site.yml | {worker} | ansible-runner process job"

    output = execute("bash", "-o", "pipefail", "-c", pipeline, cwd=controller.folder, env=env)

    assert [path.read_text() for path in job.glob("artifacts/**/status")] == ["successful"], output
    assert (prefix / "gpufleet/venv/bin/python").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("python", "ansible"), [("python=3.10", "ansible-core==2.17.*"), ("python", "ansible-core")])
@pytest.mark.conda
def test_the_oldest_and_the_newest_python_and_ansible_run_the_main_job(outside, python, ansible):
    base = outside.folder / "python"
    conda.create(base, python)
    programs = outside.install("venv", outside.wheel, ansible, python=base / "bin/python")
    print(outside.run(programs / "ansible", "--version"))

    assert "1 host: 1 changed." in outside.run(programs / "gpufleet", "apply", "-i", outside.inventory("venv"))
    assert "1 host: 1 verified." in outside.run(programs / "gpufleet", "verify", "-i", "venv.yml")
    assert "1 host: 1 up to date." in outside.run(programs / "gpufleet", "plan", "-i", "venv.yml", "--exit-code")
    assert outside.has_main_job("venv")
