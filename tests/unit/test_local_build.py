import ansible.release
import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ansible_collections.gpufleet.stack.plugins.module_utils._base.versions import fields
from gpufleet._porting import ansible_yaml
from gpufleet._porting.local_build import source_options
from support.roots import write_files


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("pycuda==2026.1", {"name": "pycuda", "sdist": "pycuda==2026.1"}),
        ("flash_attn==2.7.4", {"name": "flash_attn", "version": "2.7.4"}),
        ("triton", {"name": "triton", "version": None}),
        ("https://git.example/a/ops.git", {"name": "ops", "git": "https://git.example/a/ops.git", "ref": None}),
        (
            "git+https://u:p@git.example/ops@rel/1",
            {"name": "ops", "git": "https://u:p@git.example/ops", "ref": "rel/1"},
        ),
        ("git@git.example:a/ops.git@v1", {"name": "ops", "git": "git@git.example:a/ops.git", "ref": "v1"}),
        ("https://x.example/my-ops-1.2.tar.gz", {"name": "my-ops", "sdist": "https://x.example/my-ops-1.2.tar.gz"}),
    ],
)
def test_tells_the_kinds_of_source_apart(source, expected):
    assert source_options(source, []) == expected


def test_a_folder_is_named_by_its_project(tmp_path):
    write_files(tmp_path, {"setup.py": "setup(name='ops')"})
    assert source_options(str(tmp_path), []) == {"name": "ops", "path": str(tmp_path), "remote_src": True}
    assert source_options(str(tmp_path), [], is_git=True)["git"] == str(tmp_path)


def test_what_is_written_for_ansible_stays_text(tmp_path):
    data = {"ref": "{{ 7 * 7 }}", "env": {"A": "{% raw %}", "B": "${#x}"}, "version": "1.10", "args": ["a{{b"]}
    (tmp_path / "data.yml").write_text(ansible_yaml.dump(data) + 'mine: "v{{ 7 * 7 }}"\n')
    # Before 2.19, every file is trusted.
    trust = {"trusted_as_template": True} if fields(ansible.release.__version__) >= (2, 19) else {}
    loaded = DataLoader().load_from_file(str(tmp_path / "data.yml"), **trust)
    assert Templar(DataLoader()).template(loaded) == {**data, "mine": "v49"}
