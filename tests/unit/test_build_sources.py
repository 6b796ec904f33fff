"""Sources: real git with mirrors, submodules and LFS; sdists on an index; folders."""

import dataclasses
import os
import tarfile

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._base.files import sha256_file
from ansible_collections.gpufleet.stack.plugins.module_utils._build import git as _git
from ansible_collections.gpufleet.stack.plugins.module_utils._build import sdists
from ansible_collections.gpufleet.stack.plugins.module_utils._build.folders import Folder
from ansible_collections.gpufleet.stack.plugins.module_utils._build.source_cache import SourceCache
from ansible_collections.gpufleet.stack.plugins.module_utils._build.spec import Source
from ansible_collections.gpufleet.stack.plugins.module_utils._net import pip_settings as _pip_settings
from support import projects
from support.commands import execute
from support.package_index import publish
from support.roots import write_files
from support.servers import FileServer, GitServer
from support.servers.git import GIT_ENVIRONMENT, make_repository

pytestmark = pytest.mark.tools

# Never contacted: every test that names it has a mirror for it.
ORIGIN = "https://origin.invalid/"


@pytest.fixture
def cache(tmp_path):
    return SourceCache(tmp_path / "store", GIT_ENVIRONMENT | {"HOME": str(tmp_path)})


@pytest.fixture
def server(tmp_path):
    with GitServer(tmp_path / "git") as server:
        yield server


def contents(file):
    with tarfile.open(file.path) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}


def test_a_tag_a_branch_and_a_commit_name_their_revision(cache, server):
    old = make_repository(server.folder / "p", {"file": "old"}, tags=["v1"])
    new = make_repository(server.folder / "p", {"file": "new"})
    for ref, commit in {"v1": old, "main": new, "": new, old: old, old[:9]: old}.items():
        source = Source("git", f"{server.url}/p", ref=ref)
        assert cache.pin(source) == commit
        assert contents(cache.archive(source))["file"] == (b"old" if commit == old else b"new")


def test_a_ref_keeps_its_commit_and_is_cloned_once(cache, server):
    first = make_repository(server.folder / "p", {"file": "old"})
    source = Source("git", f"{server.url}/p", ref="main")
    cache.archive(source)
    make_repository(server.folder / "p", {"file": "new"})
    assert (cache.pin(source), contents(cache.archive(source))["file"], server.fetches()) == (first, b"old", 1)


@pytest.mark.parametrize(
    ("name", "ref", "problem"),
    [
        ("p", "v2", "unknown-ref"),
        ("p", "abcdef12", "unknown-ref"),
        ("p", "a" * 40, "unknown-ref"),
        ("q", "", "network-failure"),
        *(("p", ref, "unknown-ref") for ref in ("../../x", "a'b\"c", "$(touch x)", "{{ 7 * 7 }}", "main:main", "m*")),
    ],
)
def test_what_is_not_there_is_named_and_leaves_nothing(cache, server, name, ref, problem):
    make_repository(server.folder / "p", {"file": "text"})
    with pytest.raises(StackError) as raised:
        cache.archive(Source("git", f"{server.url}/{name}", ref=ref))
    assert raised.value.id == problem
    assert not list(cache.folder.glob("downloads/incoming/*"))


@pytest.mark.parametrize("damaged", ["downloads/*/*.tar.gz", "downloads/by-address/*", "pins/*.json"])
def test_a_damaged_clone_is_made_again(cache, tmp_path, damaged):
    make_repository(tmp_path / "p", {"file": "text"})
    source = Source("git", str(tmp_path / "p"), ref="main")
    cache.archive(source)
    [path] = cache.folder.glob(damaged)
    path.write_bytes(bytes(path.stat().st_size))
    assert contents(cache.archive(source))["file"] == b"text"


def test_a_token_with_an_equals_sign_works_and_is_kept_nowhere(cache, tmp_path):
    logged = []
    cache.log = logged.append
    with GitServer(tmp_path / "git", auth=("reader", "s3cret=word=")) as server:
        inner = make_repository(server.folder / "inner", {"deep": "deep"})
        make_repository(server.folder / "p", {}, submodules={"inner": ("../inner", inner)})
        files = contents(cache.archive(Source("git", f"{server.url}/p".replace("://", "://reader:s3cret=word=@"))))
    assert (files["inner/deep"], ".git/config" in files) == (b"deep", True)
    assert b"s3cret" not in b"".join([*files.values(), *map(str.encode, logged)])


def test_a_mirror_may_have_an_equals_sign_in_its_path(cache, server):
    make_repository(server.folder / "of=origin/p", {"file": "text"})
    cache.mirrors = {ORIGIN: [f"{server.url}/of=origin/"]}
    assert contents(cache.archive(Source("git", f"{ORIGIN}p")))["file"] == b"text"


def test_the_users_own_repository_and_settings_have_no_part_in_a_clone(cache, tmp_path):
    make_repository(tmp_path / "p", {"file": "line\n"})
    make_repository(tmp_path / "inventory", {"hosts": ""})
    write_files(tmp_path, {".gitconfig": "[core]\nautocrlf = true\n"})
    before = (tmp_path / "inventory/.git/config").read_text()
    cache.env |= {"GIT_DIR": str(tmp_path / "inventory/.git")}  # as in a hook

    assert contents(cache.archive(Source("git", str(tmp_path / "p"))))["file"] == b"line\n"
    assert (tmp_path / "inventory/.git/config").read_text() == before


def test_a_repository_may_use_sha256(cache, tmp_path):
    execute("git", "init", "--object-format=sha256", tmp_path / "p")
    commit = make_repository(tmp_path / "p", {"file": "text"})
    source = Source("git", str(tmp_path / "p"))
    assert (cache.pin(source), len(commit), contents(cache.archive(source))["file"]) == (commit, 64, b"text")


@pytest.mark.parametrize(
    ("requires", "ref", "described", "commits"),
    [("setuptools-scm", "main", "v1-1-g", 3), ("setuptools-scm", "refs/tags/v1", "v1-0-g", 1), ("flit", "main", "", 1)],
)
def test_a_clone_has_history_only_if_the_version_comes_from_that(server, tmp_path, requires, ref, described, commits):
    for tags in ([], ["v1"], []):
        make_repository(server.folder / "p", {"pyproject.toml": f'requires = ["{requires}"]'}, tags=tags)
    git, clone = _git.Git(Source("git", f"{server.url}/p", ref=ref), GIT_ENVIRONMENT, None, print), tmp_path / "clone"
    clone.mkdir()
    git.check_out(git.commit(), clone)
    assert execute("git", "describe", "--long", "--always", cwd=clone).startswith(described)
    assert int(execute("git", "rev-list", "--count", "HEAD", cwd=clone)) == commits


def test_mirrors_are_tried_in_order_for_submodules_too_and_leave_no_trace(cache, tmp_path):
    with GitServer(tmp_path / "git", auth=("reader", "s3cret-word")) as server:
        inner = make_repository(server.folder / "inner", {"deep": "deep"})
        middle = make_repository(server.folder / "middle", {}, submodules={"inner": ("../inner", inner)})
        make_repository(server.folder / "middle", {"later": "not the pinned commit"})
        make_repository(server.folder / "top", {}, submodules={"third_party/m": (f"{ORIGIN}middle", middle)})
        address = server.url.replace("://", "://reader:s3cret-word@")
        cache.mirrors = {ORIGIN: [f"{address}/nothing-here/", f"{address}/"]}

        files = contents(cache.archive(Source("git", f"{ORIGIN}top")))

    assert files["third_party/m/inner/deep"] == b"deep"
    assert "third_party/m/later" not in files
    assert not [name for name, data in files.items() if b"s3cret-word" in data]


@pytest.mark.conda
def test_lfs_files_arrive_whole_or_the_missing_tool_is_named(cache, tmp_path):
    repository, with_lfs = tmp_path / "p", cache.env | {"PATH": f"{projects.build_tools()}:{os.environ['PATH']}"}
    make_repository(repository, {".gitattributes": "*.bin filter=lfs -text\n"})
    (repository / "weights.bin").write_bytes(b"large")
    for command in ("lfs install --local --skip-repo", "add weights.bin", "commit -m Weights"):
        execute("git", *command.split(), cwd=repository, env=with_lfs)
    source = Source("git", str(repository))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(execute("sh", "-c", "command -v git").strip())

    cache.env = with_lfs | {"PATH": str(tmp_path / "bin")}
    with pytest.raises(StackError, match="needs git-lfs"):
        cache.archive(source)
    cache.env = with_lfs
    assert contents(cache.archive(source))["weights.bin"] == b"large"


@pytest.mark.parametrize(
    ("requirement", "found"),
    [("My_Pkg", "1.10.post1"), ("my-pkg==1.2.0", "1.2"), ("my.pkg==2.0rc1", "2.0rc1"), ("my-pkg==1.11", "1.11")],
)
def test_the_newest_release_is_neither_a_preview_nor_yanked(file_server, requirement, found):
    links = [
        f'<a href="../../f/my_pkg-{version}.tar.gz#sha256=AB">x</a>'
        for version in ("1.2", "1.10.post1", "1.10", "2.0rc1")
    ]
    links += ['<a data-yanked="" href="my-pkg-1.11.zip">x</a>', "<a href='my_pkg-3.0-py3-none-any.whl'>x</a>"]
    write_files(file_server.folder, {"simple/my-pkg/index.html": "\n".join(links)})
    settings = {"index-url": f"{file_server.url}/empty", "extra-index-url": f"{file_server.url}/simple/"}

    link = sdists.find(requirement, settings, {}, None)

    if found == "1.11":
        assert link[:3] == (f"{file_server.url}/simple/my-pkg/my-pkg-1.11.zip", None, True)
    else:
        assert link[:3] == (f"{file_server.url}/f/my_pkg-{found}.tar.gz", "ab", False)


@pytest.mark.parametrize(("python", "found"), [("3.9.2", "1.0"), ("3.10.0", "2.0"), ("3.12.1", "3.0"), ("", "3.0")])
def test_the_newest_release_is_one_that_supports_the_python(file_server, python, found):
    needs = {"1.0": "", "2.0": "&gt;=3.8, !=3.9.*, &lt;4", "3.0": "&gt;=3.11"}
    links = (f'<a href="p-{version}.tar.gz" data-requires-python="{text}">x</a>' for version, text in needs.items())
    write_files(file_server.folder, {"simple/p/index.html": "\n".join(links)})

    link = sdists.find("p", {"index-url": f"{file_server.url}/simple"}, {}, None, python=python)

    assert link.url.endswith(f"/p-{found}.tar.gz")


@pytest.fixture
def pip_settings(monkeypatch):
    """What pip would say, without the second that it takes to ask."""
    settings = {}
    monkeypatch.setattr(_pip_settings, "pip_settings", lambda python, env: settings)
    return settings


@pytest.mark.parametrize("given_in", ["address", "netrc"])
def test_an_indexs_credentials_go_to_its_own_absolute_links_alone(cache, pip_settings, file_server, tmp_path, given_in):
    sdist = projects.sdist(tmp_path)
    file_server.add(projects.sdist(tmp_path, version="2.0"), "tiny-2.0.tar.gz")
    with FileServer(tmp_path / "private", auth=("reader", "s3cret-word")) as server:
        server.add(sdist, f"files/{sdist.name}")
        page = (
            f'<base href="{server.url}/files/"><A HREF = {sdist.name}>a</A><a href="{file_server.url}/tiny-2.0.tar.gz">'
        )
        write_files(server.folder, {"simple/tiny/index.html": page})
        write_files(tmp_path, {"netrc": "machine 127.0.0.1 login reader password s3cret-word"})
        if given_in == "netrc":
            cache.env["NETRC"], pip_settings["index-url"] = str(tmp_path / "netrc"), f"{server.url}/simple"
        else:
            pip_settings["index-url"] = f"{server.url}/simple".replace("://", "://reader:s3cret-word@")
            cache.archive(Source("sdist", "tiny==2.0"))

        assert cache.archive(Source("sdist", "tiny==1.0")).sha256 == sha256_file(sdist)

    assert not [request for request in file_server.requests if request.headers["Authorization"]]
    assert not [path for path in cache.folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


@pytest.mark.parametrize("setting", ["index-url", "find-links"])
def test_an_index_may_be_a_folder(cache, pip_settings, tmp_path, setting):
    folder = tmp_path / "my index"
    sdist = projects.sdist(folder / "files")
    write_files(folder, {"tiny/index.html": f'<a href="../files/{sdist.name}">a</a>'})
    pip_settings.update({"index-url": folder.as_uri()} if setting == "index-url" else {"no-index": "1"})
    pip_settings.update({"find-links": sdist.parent.as_uri()} if setting == "find-links" else {})
    assert cache.archive(Source("sdist", "tiny")).sha256 == sha256_file(sdist)


def test_a_mistyped_checksum_is_not_remembered_and_a_pin_outlasts_a_release(cache, pip_settings, file_server, tmp_path):
    source, first = Source("sdist", "tiny"), projects.sdist(tmp_path)
    pip_settings["index-url"] = publish(file_server, "simple", first)
    with pytest.raises(StackError, match="does not match its checksum"):
        cache.archive(dataclasses.replace(source, pin="0" * 64))
    cached = cache.archive(source)

    publish(file_server, "simple", projects.sdist(tmp_path, version="1.1"))
    cached.path.write_bytes(b"damaged")

    assert cache.archive(source).path.read_bytes() == first.read_bytes()


def test_a_folder_leaves_out_what_tools_made_and_nothing_else(tmp_path):
    sources = ["a.cu", "build/build.py", "dist/__init__.py", "in_source/CMakeCache.txt", "in_source/CMakeLists.txt"]
    leftovers = [".git/HEAD", "x/__pycache__/a.pyc", "a.egg-info/PKG-INFO", "build/temp.linux/a.o", "dist/a.whl"]
    leftovers += ["out/CMakeCache.txt", "env/pyvenv.cfg", "site/anything"]
    write_files(tmp_path, dict.fromkeys([*sources, *leftovers], ""))
    assert list(Folder(tmp_path, [tmp_path / "site"]).files) == sources


def test_a_folders_digest_follows_contents_and_not_times_or_places(tmp_path):
    write_files(tmp_path, {"one/a": "1", "two/a": "1", "common/b": "2"})
    for name in ("one", "two"):
        (tmp_path / name / "common").symlink_to("../common")
        (tmp_path / name / "loop").symlink_to("..")
    os.utime(tmp_path / "two/a", (0, 0))
    digest = Folder(tmp_path / "one").digest()
    assert Folder(tmp_path / "two").digest() == digest

    Folder(tmp_path / "one").copy_to(tmp_path / "elsewhere/copy")
    assert (tmp_path / "elsewhere/copy/common/b").read_text() == "2"
    (tmp_path / "common/b").write_text("3")
    assert Folder(tmp_path / "one").digest() != digest


def test_a_folders_history_travels_in_working_order_and_without_credentials(cache, tmp_path):
    source = tmp_path / "p"
    make_repository(source, {"pyproject.toml": "[tool.setuptools_scm]"}, tags=["v1"])
    for command in (
        "remote add origin https://job:s3cret-word@git.invalid/p",
        "config http.https://git.invalid/.extraheader s3cret-word",
        "update-ref -m https://job:s3cret-word@git.invalid/p refs/heads/other HEAD",
        "pack-refs --all",
    ):
        execute("git", *command.split(), cwd=source, env=GIT_ENVIRONMENT)

    Folder(source).copy_to(tmp_path / "copy")
    (tmp_path / "sent").mkdir()
    execute("tar", "-xf", cache.packed(Source("folder", str(source)), Folder(source)).path, cwd=tmp_path / "sent")

    for copy in (tmp_path / "copy", tmp_path / "sent"):
        assert execute("git", "describe", "--dirty", cwd=copy) == "v1\n"
        assert not [path for path in copy.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
