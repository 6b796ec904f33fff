"""Staging and rolling back a replacement of the same version, with the commands that users run."""

import hashlib
import tarfile
from pathlib import Path

from support import projects, tiny_nccl, tiny_rocm
from support.command_line import document
from support.local import in_prefix
from support.nvidia_libraries import write_wheel
from support.stacks import actions

VERSION = "2.23.4"


def nccl(folder, note):
    """One version, from an archive whose header ends with `note`."""
    folder = folder / note
    options = tiny_nccl.declaration(folder, VERSION)["gpufleet_libraries"]["nccl"]
    archive = Path(options["src"])
    with archive.with_suffix("").joinpath("include/nccl.h").open("a") as header:
        header.write(f"// {note}\n")
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(archive.with_suffix(""), archive.stem)
    return {**options, "checksum": hashlib.sha256(archive.read_bytes()).hexdigest()}


def seen(prefix):
    return in_prefix(prefix, 'tail -n1 "$NCCL_HOME/include/nccl.h"').removeprefix("// ")


def test_another_archive_is_staged_switched_to_and_rolled_back(controller, local_host, prefix, tmp_path):
    def run(options, playbook="site.yml", **settings):
        done = controller.run_playbook({"host": local_host}, playbook, (), {"gpufleet_libraries": options, **settings})
        assert done.rc == 0, done.output
        return done.stats["host"].changed

    first, second = {"nccl": nccl(tmp_path, "first")}, {"nccl": nccl(tmp_path, "second")}
    run(first)
    in_use = (prefix / "nccl").resolve()

    assert [run(second, gpufleet_activate=False) for _ in range(2)] == [1, 0]
    assert (seen(prefix), (prefix / "nccl").resolve()) == ("first", in_use)

    assert run(second) == 1
    assert (seen(prefix), (in_use / "lib/libnccl.so.2").exists()) == ("second", True)

    run(second, "playbooks/rollback.yml")
    assert (seen(prefix), (prefix / "nccl").resolve()) == ("first", in_use)


def test_a_python_is_staged_like_anything_else(controller, local_host, prefix, tmp_path):
    def steps(*each):
        return controller.run_steps(local_host, *each)

    other = str(projects.light_python(tmp_path / "other"))
    venv, adopted = ("python_env", {}), ("python_env", {"interpreter": other})
    staged_venv, staged_other = ((module, {**options, "activate": False}) for module, options in (venv, adopted))
    running = "python -c 'import sys; print(sys.prefix)'"

    first, again = steps(staged_venv, staged_venv)
    assert (actions(first), first["active"], again["changed"]) == (["install"], False, False)
    assert "venv" not in (prefix / "gpufleet/env.sh").read_text()

    results = steps(venv, staged_other, staged_other)
    assert [(actions(each), each["active"]) for each in results] == [
        (["activate"], True),
        (["reinstall"], False),
        ([], False),
    ]
    assert in_prefix(prefix, running) == f"{prefix}/gpufleet/venv"

    assert [actions(each) for each in steps(adopted, adopted)] == [["activate"], []]
    assert in_prefix(prefix, running) == str(tmp_path / "other")

    steps(("stack_rollback", {}))
    assert in_prefix(prefix, running) == f"{prefix}/gpufleet/venv"


def test_staging_leaves_the_packages_in_use_alone_and_a_rollback_finds_them_again(
    controller, local_host, prefix, tmp_path
):
    for version in ("1.0", "2.0"):
        write_wheel(tmp_path, "tiny", version, "py3-none-any", {"tiny.py": f"print({version!r})".encode()}, "")

    def run(command, version, python, *flags):
        pip = [f"tiny @ {next(tmp_path.glob(f'tiny-{version}-*')).as_uri()}"]
        inventory = controller.inventory({"host": local_host}, {"gpufleet_python": python, "gpufleet_pip": pip})
        return document(controller, command, "-i", inventory, *flags)["hosts"]["host"]

    other = {"interpreter": str(projects.light_python(tmp_path / "other"))}
    run("apply", "1.0", {})

    staged = run("apply", "2.0", other, "--stage-only")
    assert [(each["component"], each["staged"]) for each in staged["changes"]] == [("python", True)]
    assert "pip changes this Python in place" in staged["warnings"][0]
    assert in_prefix(prefix, "python -m tiny") == "1.0"

    run("apply", "2.0", other)
    assert in_prefix(prefix, "python -m tiny") == "2.0"

    run("rollback", "2.0", other)
    assert (in_prefix(prefix, "python -m tiny"), run("plan", "1.0", {})["changes"]) == ("1.0", [])


def test_another_rocm_and_its_rccl_are_staged_switched_to_and_rolled_back(controller, local_host, prefix, tmp_path):
    old, new = (tiny_rocm.write(tmp_path / f"rocm-{version}", version) for version in ("5.4.3", "5.4.6"))

    def run(command, rocm, *flags):
        stack = {
            "gpufleet_rocm": {"method": "existing", "rocm_path": rocm},
            "gpufleet_rccl": {"method": "existing", "gpu_targets": ["gfx906"]},
        }
        inventory = controller.inventory({"host": local_host}, stack)
        changes = document(controller, command, "-i", inventory, *flags)["hosts"]["host"]["changes"]
        return [(each["component"], each["action"]) for each in changes]

    def in_use():
        found = in_prefix(prefix, 'command -v hipcc; readlink -f "$RCCL_HOME/lib/librccl.so"').split()
        return {Path(path).parents[1] for path in found}

    run("apply", old)
    assert run("apply", new, "--stage-only") == [("rocm", "reinstall"), ("rccl", "reinstall")]
    assert (run("plan", new, "--stage-only"), in_use()) == ([], {old})

    assert run("apply", new) == [("rocm", "activate"), ("rccl", "activate")]
    assert (run("plan", new), in_use()) == ([], {new})

    run("rollback", new)
    assert (run("plan", old), in_use()) == ([], {old})
