"""Starting NVIDIA's runfile, and naming why it failed."""

import shutil
import tarfile
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.process import Completed
from ansible_collections.gpufleet.stack.plugins.module_utils._components.cuda import runfile as _runfile
from ansible_collections.gpufleet.stack.plugins.module_utils._components.cuda import runfile_failures
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from support import cuda

EXTRACTION = "Extraction failed.\nEnsure there is enough space in /t and that the installation package is not corrupt"
FAILED = " Installation failed. See log at /var/log/cuda-installer.log for details."
COPY = '[ERROR]: boost::filesystem::copy_file: No space left on device: "./builds/cuda_nvcc/bin/ptxas"'
LIBXML = "./cuda-installer: error while loading shared libraries: libxml2.so.2: cannot open shared object file"
PLENTY = 1 << 30


@pytest.mark.parametrize(
    ("status", "output", "log", "free", "cause"),
    [
        (1, EXTRACTION, "", 1500, "disk-full"),
        (1, EXTRACTION, "", PLENTY, "download-corrupt"),
        (1, FAILED, COPY, PLENTY, "disk-full"),
        (0, "", COPY, PLENTY, "disk-full"),
        (1, FAILED, "[ERROR]: Install of cuda-nvcc failed", 0, "disk-full"),
        (1, FAILED, "[ERROR]: Install of cuda-nvcc failed", PLENTY, "command-failed"),
        (127, LIBXML, "", PLENTY, "package-missing"),
        (0, "***WARNING: Incomplete installation!", "[INFO]: Driver not installed.", 0, None),
    ],
)
def test_a_failure_is_named_by_its_cause(tmp_path, monkeypatch, status, output, log, free, cause):
    runfile = tmp_path / "cuda.run"
    runfile.write_bytes(bytes(1000))
    monkeypatch.setattr(shutil, "disk_usage", lambda place: SimpleNamespace(free=free))
    monkeypatch.setattr(runfile_failures, "is_nearly_full", lambda place: not free)
    error = runfile_failures.explain(Completed(status, output), log, runfile, tmp_path / "store/cuda", tmp_path)
    assert (error and error.id) == cause


@pytest.mark.parametrize("name", ["plain", "two words", "it's", "$(echo x)"])
def test_the_installer_gets_its_folder_as_it_is_spelt(tmp_path, name):
    header = (cuda.SCRIPTS / "runfile-header.sh").read_text()
    installer, runfile, temporary = tmp_path / "cuda-installer", tmp_path / "cuda.run", tmp_path / name
    installer.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    installer.chmod(0o755)
    temporary.mkdir()
    with open(runfile, "wb") as stream:
        stream.write(header.replace("@ARCHIVE_LINE@", str(header.count("\n") + 1)).encode())
        with tarfile.open(fileobj=stream, mode="w:gz") as archive:
            archive.add(installer, installer.name)
    session = Session("test", {"work_dir": str(tmp_path / "work")}, {})
    flags = ["--silent", f"--toolkitpath=/opt/{name}"]

    assert _runfile._start(session, runfile, flags, temporary, session.env).output.splitlines() == flags
