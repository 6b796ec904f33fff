import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog_files import read_csv, read_yaml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_yaml_in_any_unicode_encoding(tmp_path, encoding):
    (tmp_path / "a.yml").write_text("name: 集群\r\n", encoding)
    assert read_yaml(tmp_path / "a.yml") == {"name": "集群"}


@pytest.mark.parametrize(("read", "encoding"), [(read_yaml, "gbk"), (read_csv, "gbk"), (read_csv, "utf-16")])
def test_says_how_to_save_a_file_that_it_cannot_decode(tmp_path, read, encoding):
    (tmp_path / "a").write_text("name: 集群\n", encoding)
    with pytest.raises(StackError, match=r"is not UTF-8: .* Save it as UTF-8"):
        read(tmp_path / "a")
