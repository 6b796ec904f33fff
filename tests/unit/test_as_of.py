"""`as_of`: how it is written, whose date counts, and what the real uv then chooses."""

import datetime
import json
import mimetypes
import os

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._net import index
from ansible_collections.gpufleet.stack.plugins.module_utils._tools import requirement_files
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.inputs import Problems, read_options
from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages.needs import PipNeed
from support import package_index, projects
from support.nvidia_libraries import write_wheel
from support.planning import any_python_host, plan
from support.resolving import resolving, survey, versions
from support.roots import write_files
from support.servers import FileServer

DAY, BEFORE, AFTER = "2024-07-17", "2024-01-01", "2024-07-18"
COMPILED = "cp310-cp310-manylinux2014_x86_64"


class Indexes:
    """`main` tells upload times, and `vendor` does not."""

    def __init__(self, server, folder):
        self.server, self.folder = server, folder

    def add(self, name, version, day, *requires, tag="py3-none-any"):
        metadata = "".join(f"Requires-Dist: {each}\n" for each in requires)
        wheel = write_wheel(self.folder / "wheels", name, version, tag, {}, metadata)
        package_index.publish(self.server, "main" if day else "vendor", wheel, day=day)

    def resolve(self, *requirements, installed=None, pins=(), **options):
        settings = {"index-url": f"{self.server.url}/main", "extra-index-url": f"{self.server.url}/vendor"}
        need = PipNeed(list(requirements), as_of=DAY, **options)
        return resolving(self.folder).resolve(need, survey(settings, installed=installed) | {"pins": pins})


@pytest.fixture
def indexes(tmp_path):
    (tmp_path / "served").mkdir()
    with FileServer(tmp_path / "served") as server:
        made = Indexes(server, tmp_path)
        for version, day in (("1.0", BEFORE), ("2.0", DAY), ("2.0.1", AFTER), ("3.0rc1", BEFORE), ("3.0", AFTER)):
            made.add("base", version, day)
        yield made


def test_the_day_itself_counts_and_reaches_what_only_old_releases_require(indexes):
    indexes.add("top", "1.0", BEFORE, "middle")
    indexes.add("top", "2.0", AFTER, "newcomer")
    indexes.add("middle", "1.0", BEFORE, "base")
    indexes.add("middle", "1.1", AFTER, "base")
    indexes.add("newcomer", "1.0", AFTER)

    resolution = indexes.resolve("top")

    assert (versions(resolution), resolution["warnings"]) == ({"top": "1.0", "middle": "1.0", "base": "2.0"}, [])


def test_a_backport_that_came_later_is_passed_over(indexes):
    indexes.add("base", "1.1", AFTER)
    assert versions(indexes.resolve("base<2")) == {"base": "1.0"}


def test_a_vendors_index_needs_no_upload_times(indexes):
    indexes.add("engine", "1.0", "", "base", "plugin")
    for name, version in (("engine", "2.0"), ("plugin", "1.0"), ("plugin", "2.0"), ("base", "3.0+vendor")):
        indexes.add(name, version, "")

    resolution = indexes.resolve("engine==1.0")

    assert versions(resolution) == {"engine": "1.0", "base": "2.0", "plugin": "2.0"}
    [warning] = resolution["warnings"]
    assert warning.startswith(f"as_of {DAY} does not hold for plugin, since no index tells")


def test_a_later_release_that_is_asked_for_moves_only_what_it_must(indexes):
    indexes.add("helper", "1.0", BEFORE)
    indexes.add("helper", "2.0", AFTER)
    indexes.add("tool", "1.0", BEFORE)
    indexes.add("tool", "2.0", AFTER, "helper>=2", "base")
    indexes.add("newcomer", "1.0", AFTER)

    resolution = indexes.resolve("tool>=2", "newcomer")

    assert versions(resolution) == {"tool": "2.0", "helper": "2.0", "base": "2.0", "newcomer": "1.0"}
    [warning] = resolution["warnings"]
    assert f"as of {DAY} fits and has a wheel for this Python, so these are newer: helper 2.0, newcomer 1.0." in warning


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"installed": {"base": "2.0.1"}}, "2.0.1"),
        ({"preferred": {"base": "2.0.1"}, "is_fixed": True}, "2.0.1"),
        ({"constraints": ["base==3.0"], "is_locked": True}, "3.0"),
        ({"preferred": {"base": "2.0.1"}}, "2.0"),
    ],
    ids=["installed", "saved plan", "lock", "other hosts"],
)
def test_what_goes_before_the_date(indexes, options, expected):
    resolution = indexes.resolve("base", **options)
    assert (versions(resolution), resolution["warnings"]) == ({"base": expected}, [])


def test_an_old_sdist_is_taken_unless_it_has_to_be_compiled(indexes, tmp_path):
    for name in ("pure", "native"):
        package_index.publish(indexes.server, "main", projects.sdist(tmp_path, name), day=BEFORE)
    indexes.add("pure", "2.0", AFTER)
    indexes.add("native", "2.0", AFTER, tag=COMPILED)

    chosen = indexes.resolve("pure", "native")["packages"]

    assert [(each["version"], each["kind"], each["as_of"]) for each in (chosen["pure"], chosen["native"])] == [
        ("1.0", "sdist", DAY),
        ("2.0", "wheel", ""),
    ]


def test_an_earlier_sdist_is_taken_where_the_last_of_the_day_does_not_fit(indexes, tmp_path):
    indexes.add("top", "1.0", BEFORE, "pure<2")
    for version, day in (("1.0", BEFORE), ("1.1", AFTER), ("2.0", BEFORE)):
        package_index.publish(indexes.server, "main", projects.sdist(tmp_path, "pure", version), day=day)

    assert versions(indexes.resolve("top")) == {"top": "1.0", "pure": "1.0"}


def test_a_presets_constraint_gives_way_to_a_vendors_build(indexes):
    assert versions(indexes.resolve("base", of_preset=["base<2"])) == {"base": "1.0"}

    pinned = {"installed": {"base": "3.0+ppu"}, "pins": ["base===3.0+ppu"]}
    resolution = indexes.resolve("base", of_preset=["base<2"], **pinned)

    assert versions(resolution) == {"base": "3.0+ppu"}
    assert resolution["warnings"] == ["The preset needs base<2, but base is pinned to 3.0+ppu, so parts may not work."]


def test_upload_times_are_read_from_json(indexes, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda file: ("application/vnd.pypi.simple.v1+json", None))
    file = {"url": "../a-1.tar.gz", "hashes": {"sha256": "AB"}, "yanked": "why", "upload-time": f"{DAY}T01:02:03Z"}
    write_files(indexes.server.folder, {"a/index.html": json.dumps({"files": [file]})})

    assert index.links(f"{indexes.server.url}/a/", os.environ, dated=True) == [
        index.Link(f"{indexes.server.url}/a-1.tar.gz", "ab", True, "", f"{DAY}T01:02:03Z")
    ]


def read(value):
    return read_options({"as_of": {"type": "str"}}, {"as_of": value}, "entry")["as_of"]


def test_a_date_may_be_quoted_or_not():
    written = [DAY, " 2024-7-17", datetime.date(2024, 7, 17), datetime.datetime(2024, 7, 17, 9), f"{DAY}T09:00:00Z"]
    assert set(map(read, written)) == {DAY}
    assert read(False) == read("None") == "none"


@pytest.mark.parametrize("value", ["2024-13-01", "17.07.2024", 2024, True, "", "2024-07"])
def test_what_is_no_date_is_refused(value):
    with pytest.raises(Problems, match="is not a date"):
        read(value)


@pytest.fixture
def planned(tmp_path):
    source = projects.write(tmp_path / "tiny")
    preset = f"description: Old.\nas_of: {DAY}\nvariables: {{gpufleet_wheels: [{{name: tiny, path: {source}}}]}}\n"
    recipe = f"as_of: {BEFORE}\nsdist: dated==1.0\n"
    write_files(tmp_path, {"catalog/presets/old.yml": preset, "catalog/recipes/dated.yml": recipe})

    def steps(**variables):
        made = plan({"catalog": [str(tmp_path / "catalog")], "preset": "old", **variables}, any_python_host())
        assert made.unresolved == []
        return [step for step in made.steps if step.downloads.pip]

    return steps


def test_an_entrys_date_goes_before_its_recipes_and_that_before_the_presets(planned):
    pip = ["a", {"name": "b", "as_of": AFTER}, {"name": "c", "as_of": "none"}]
    wheels = [
        {"name": "dated"},
        {"name": "other", "recipe": "dated", "as_of": "none"},
        {"name": "own", "sdist": "own==1"},
    ]

    steps = planned(pip=pip, wheels=wheels)

    assert [step.downloads.pip[0].as_of for step in steps] == [DAY, AFTER, "", DAY, BEFORE, "", DAY]
    # A project of the user's own runs beside the preset's packages, and is built with today's tools.
    assert [step.build.day for step in steps[3:]] == [DAY, BEFORE, "", ""]


def test_a_presets_date_has_nothing_rebuilt(planned, tmp_path):
    wheel = {"name": "tiny", "path": str(tmp_path / "tiny")}
    [dated], [plain], [own] = planned(), planned(preset=None, wheels=[wheel]), planned(wheels=[{**wheel, "as_of": DAY}])

    assert (dated.wanted, dated.build.shape()) == (plain.wanted, plain.build.shape())
    assert own.build.shape() == {**plain.build.shape(), "as_of": DAY}


def test_a_sources_files_of_requirements(tmp_path):
    files = {
        "outside.txt": "secret\n",
        "source/requirements.txt": "--extra-index-url https://a.example\n-c limits.txt\n"
        "torch<=2.5.1 # why\n-r dev/all.txt",
        "source/limits.txt": "numpy<2\n",
        "source/dev/all.txt": "-r ../requirements.txt\n-r ../../outside.txt\n-e .\n./tools\nold.whl\n-f wheels\n--pre\n"
        "lint[all]==1 ; python_version > '3' \\\n  --hash=sha256:ab\nnamed @ https://a.example/named.whl\n",
    }
    write_files(tmp_path, files)

    assert requirement_files.of_source(tmp_path / "source", ["dev/all.txt", "missing.txt"]) == requirement_files.Listed(
        ["torch<=2.5.1", "lint[all]==1 ; python_version > '3'", "named @ https://a.example/named.whl"],
        constraints=["numpy<2"],
        indexes=["https://a.example/"],
        folders=[str(tmp_path / "source/dev/wheels")],
        pre=True,
        passed_over=["-e .", "./tools", "old.whl"],
    )
