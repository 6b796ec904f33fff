"""Variables and catalog files, as people write and save them."""

from io import BytesIO

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog import Catalog
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.declaration import Declaration
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.inputs import Problems, plain
from ansible_collections.gpufleet.stack.plugins.plugin_utils._diagnosis.known_failures import KnownFailures
from support.planning import planner

SHA256 = "ab" * 32


def setting(name, value):
    return Declaration({f"gpufleet_{name}": value}).settings[name]


@pytest.mark.parametrize(
    ("name", "text", "items"),
    [
        ("ignore_problems", "glibc-too-new, host-compiler-too-new", ["glibc-too-new", "host-compiler-too-new"]),
        ("environment_modules", "purge,use /opt/modules,gcc/12", ["purge", "use /opt/modules", "gcc/12"]),
        ("environment_scripts", "/opt/a,b.sh", ["/opt/a,b.sh"]),
    ],
)
def test_commas_separate_names_and_not_paths(name, text, items):
    assert setting(name, text) == items


def test_a_list_inside_a_command_stands_for_its_words():
    assert setting("launcher", ["srun", ["-p", "build"], "-c", 8]) == ["srun", "-p", "build", "-c", "8"]


def test_a_word_that_yaml_read_as_a_mapping_is_refused():
    with pytest.raises(Problems, match="gpufleet_launcher: YAML read one of its words as a mapping"):
        setting("launcher", ["srun", {"python": None}])


def test_what_an_older_ansible_leaves_of_omit_is_dropped():
    omit = "__omit_place_holder__" + "0" * 40
    assert plain({"prefix": omit, "cuda": {"src": omit}, "pip": [omit, "a"]}) == {"cuda": {}, "pip": ["a"]}


def test_an_option_written_as_a_variable_is_shown_its_place():
    (warning,) = planner({"cuda_version": "12.6.3"}).warnings
    assert "gpufleet_cuda: {version: ...}" in warning


@pytest.mark.parametrize(
    "text",
    [
        "version,arch,url,sha256\n14.0.0,x86_64,https://a.example/c.run,{sha}\n",
        "Version;Arch;URL;SHA256\r\n14.0.0;x86_64;https://a.example/c.run;{sha}\r\n",
        "version\tarch\turl\tsha256\n14.0.0\tx86_64\thttps://a.example/c.run\t{sha}\n",
        '"# Ours, by hand",,,,\n,,,,\nversion,arch,url,sha256,\n14.0.0,x86_64,https://a.example/c.run,{sha},\n,,,,\n',
        'version, arch, url, sha256\nv14.0.0, x86_64, "https://a.example/c.run", SHA256:{SHA}\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/runfiles.csv").write_text(text.format(sha=SHA256, SHA=SHA256.upper()), encoding="utf-8-sig")
    ours = Catalog().table("cuda/runfiles", "version", "arch")

    (row,) = Catalog([tmp_path]).table("cuda/runfiles", "version", "arch")[len(ours) :]

    expected = {"version": "14.0.0", "arch": "x86_64", "url": "https://a.example/c.run", "sha256": SHA256}
    assert {name: value for name, value in row.items() if value} == expected


@pytest.mark.parametrize(
    ("header", "fault"),
    [("Our releases", "lacks the column version"), ("version,arch,checksum", "has the unknown column checksum")],
)
def test_a_tables_wrong_column_is_named(tmp_path, header, fault):
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/runfiles.csv").write_text(header)
    with pytest.raises(StackError, match=rf"runfiles\.csv {fault}\. .*version, arch, url, sha256"):
        Catalog([tmp_path]).table("cuda/runfiles", "version", "arch")


def test_either_ending_of_yaml_counts_and_hidden_files_do_not(tmp_path):
    for folder in ("presets", "failures"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "._lab.yml").write_bytes(b"\0\5\26\7\xff")
    (tmp_path / "tools.yaml").write_text("meson: {}")
    (tmp_path / "presets/lab.yaml").write_text("{description: Ours, variables: {}}")
    (tmp_path / "failures/lab.yaml").write_text("- {id: ours, remedy: Call us., signs: {says: licence server}}")
    catalog = Catalog([tmp_path])

    assert "meson" in catalog.document("tools")
    assert catalog.entries("preset").keys() - Catalog().entries("preset").keys() == {"lab"}
    assert KnownFailures.load(catalog.folders).diagnose(BytesIO(b"no licence server")).causes[0]["id"] == "ours"
