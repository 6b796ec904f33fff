import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog import Catalog
from gpufleet._porting import declared
from gpufleet._porting.known import KnownPackages
from support.roots import write_files


@pytest.mark.parametrize(
    ("files", "build", "run"),
    [
        ({"setup.py": "NEEDS = ['a>1']\nsetup(install_requires=NEEDS, setup_requires=('b',))"}, ["b"], ["a>1"]),
        ({"setup.py": "print 'old'\nfrom torch.utils import cpp_extension"}, ["torch"], []),
        ({"setup.cfg": "[options]\ninstall_requires =\n  a\n  b<2"}, [], ["a", "b<2"]),
        ({"pyproject.toml": "project.dependencies = ['a']\nbuild-system.requires = ['b']"}, ["b"], ["a"]),
        ({"requirements.txt": "a==1 \\\n  --hash=sha256:00\n-r requirements.txt\n-i x\n# b"}, [], ["a==1"]),
        ({"requirements-build.txt": "b", "requirements-dev.txt": "c", "requirements/rocm.txt": "d"}, ["b"], []),
        ({"PKG-INFO": "Name: x\nRequires-Dist: a", "requirements/all.txt": "b"}, [], ["a"]),
        (
            {"x.egg-info/requires.txt": "a\n\n[gpu:os_name == 'posix']\nb"},
            [],
            ["a", "b; (extra == \"gpu\") and (os_name == 'posix')"],
        ),
    ],
)
def test_reads_requirements_wherever_they_are_declared(tmp_path, files, build, run):
    write_files(tmp_path, files)
    found = declared.read(tmp_path)
    assert (found.build, found.run) == (build, run)


def test_the_rocm_variant_replaces_the_cuda_one(tmp_path):
    write_files(tmp_path, {"requirements/runtime_cuda.txt": "a", "requirements/runtime_rocm.txt": "b"})
    assert (declared.read(tmp_path).run, declared.read(tmp_path, rocm=True).run) == (["a"], ["b"])


@pytest.mark.parametrize("files", [{"pyproject.toml": "["}, {"setup.cfg": "a"}, {"requirements.txt": "-r gone.txt"}])
def test_a_file_that_cannot_be_read_is_named(tmp_path, files):
    write_files(tmp_path, files)
    with pytest.raises(StackError, match=str(tmp_path)):
        declared.read(tmp_path)


def test_a_users_exact_name_wins_over_a_pattern(tmp_path):
    write_files(tmp_path, {"porting.yml": "tensorrt-helper: {usable: It is ours.}"})
    known = KnownPackages(Catalog([tmp_path]))
    assert (known["tensorrt-helper"].vendor, known["numpy"].vendor, known["nvidia-ml-py"].vendor) == (None,) * 3
    assert all(known[name].vendor for name in ("tensorrt-cu12-libs", "nvidia-nccl-cu12", "nvidia-cuda-runtime"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_reads_requirements_as_windows_tools_save_them(tmp_path, encoding):
    (tmp_path / "requirements.txt").write_text("a==1\r\n# 依赖\r\nb\r\n", encoding)
    assert declared.read(tmp_path).run == ["a==1", "b"]
