"""The bundle file, whole and damaged."""

import hashlib
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.plugin_utils._bundle import bundle_file

FORMAT_1 = Path(__file__).parents[1] / "fixtures/bundles/format-1.tar"


def load(path, store):
    return bundle_file.load(path, store, lambda message: None)


def stored(store):
    return {str(path.relative_to(store)): path.read_bytes() for path in store.glob("downloads/*/*")}


def test_a_bundle_of_format_1_opens_and_is_read_again_only_if_the_store_lost_a_file(tmp_path):
    manifest, readings = load(FORMAT_1, tmp_path), []
    assert {each["kind"]: each["covers"] for each in manifest.supplies} == {
        "system": {"debian 12 on x86_64": ["beta"]},
        "pip": {"Python 3.11 with glibc 2.36 on x86_64": ["app"]},
    }
    whole = stored(tmp_path)
    assert {name: hashlib.sha256(data).hexdigest() for name, data in whole.items()} == {
        name: entry["sha256"] for name, entry in manifest.files.items()
    }
    assert (bundle_file.load(FORMAT_1, tmp_path, readings.append), readings) == (manifest, [])
    (tmp_path / manifest.supplies[0]["file"]).unlink()
    load(FORMAT_1, tmp_path)
    assert stored(tmp_path) == whole


@given(st.integers(0, FORMAT_1.stat().st_size - 1), st.booleans())
def test_damage_is_refused_with_nothing_stored_unless_it_is_in_the_padding(position, cut):
    content = bytearray(FORMAT_1.read_bytes())
    content[position] ^= 0x20
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bundle").write_bytes(content[:position] if cut else content)
        load(FORMAT_1, folder / "expected")
        try:
            load(folder / "bundle", folder / "store")
            outcome = "opened", stored(folder / "store")
        except StackError as error:
            outcome = error.id, stored(folder / "store")
        assert outcome in (("bundle-damaged", {}), ("opened", stored(folder / "expected")))


@pytest.mark.parametrize("name", ["../outside", "downloads/../../outside", "builds/key/wheel", "/etc/passwd"])
def test_a_member_that_belongs_elsewhere_is_refused(tmp_path, name):
    (tmp_path / "file").write_text("x")
    manifest = bundle_file.Manifest(files={name: {"size": 1, "sha256": hashlib.sha256(b"x").hexdigest()}})
    bundle_file.write(tmp_path / "bundle", manifest, {name: tmp_path / "file"}, lambda message: None)
    with pytest.raises(StackError, match="has no place in a bundle"):
        load(tmp_path / "bundle", tmp_path / "store")


def test_a_later_format_and_another_kind_of_file_are_named(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(bundle_file, "FORMAT", 2)
        bundle_file.write(tmp_path / "later", bundle_file.Manifest(), {}, lambda message: None)
    (tmp_path / "page").write_text("<html>Sign in</html>")
    for name, words in (("later", "has format 2"), ("page", "not a whole archive"), ("absent", "has no bundle")):
        with pytest.raises(StackError, match=words):
            load(tmp_path / name, tmp_path / "store")


def test_a_bundle_that_was_too_new_opens_after_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(bundle_file, "FORMAT", 0)
        with pytest.raises(StackError, match="has format 1"):
            load(FORMAT_1, tmp_path)
    assert load(FORMAT_1, tmp_path).supplies
