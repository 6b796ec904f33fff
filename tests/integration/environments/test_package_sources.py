"""Where Python packages come from: files that list them, indexes, and other hosts."""

import contextlib
import os
import secrets
import threading
from pathlib import Path

import pytest

from support import package_index, projects
from support.command_line import gpufleet
from support.python_site import changes
from support.servers import FileServer, GitServer
from support.servers.git import make_repository
from support.stacks import problem_ids


def test_a_fleet_downloads_and_builds_once_and_a_later_host_gets_the_same(site):
    journal = projects.Journal(site.folder / "journal")
    site.publish("base", "1.0")
    site.publish("top", "1.0", "base", "tiny")
    package_index.publish(site.server, "simple", projects.sdist(site.folder))
    declared, site.names = [{"name": "top", "env": journal.env}], ["a", "b", "c"]

    site.run("apply", declared, "--limit", "a,b")
    site.publish("base", "2.0")
    site.run("apply", declared, "--limit", "c")

    assert [site.shell("base; python -c 'import tiny; print(tiny.answer())'", name).split() for name in site.names] == [
        ["1.0", "42"]
    ] * 3
    assert (site.downloads("top", "1.0"), site.downloads("base", "1.0"), len(journal.builds())) == (1, 1, 1)
    assert site.server.count("simple/tiny/tiny-1.0.tar.gz") == 1


@pytest.mark.slow
def test_a_tool_from_a_wheel_is_downloaded_once(site):
    tool = {"releases": ["1.0"], "packaged": "1", "pip": {"package": "tool", "folder": "tool", "into": "."}}
    (site.folder / "catalog").mkdir()
    (site.folder / "catalog/tools.yml").write_text(repr({"tool": tool}))
    package_index.publish(site.server, "simple", site.program_wheel("tool", "1.0"))
    site.names = ["a", "b"]

    site.run("apply", tools={"tool": "any"}, catalog=[site.folder / "catalog"])

    assert (site.shell("tool --version", "b"), site.downloads("tool", "1.0")) == ("1.0", 1)


def test_a_saved_plan_installs_what_it_chose_though_the_index_has_moved_on(site):
    site.publish("base", "1.0")
    site.publish("top", "1.0", "base")
    site.run("plan", ["top"], "--out", "plan.json")
    site.publish("base", "2.0")

    gpufleet(site.controller, "apply", "--plan", "plan.json", status=0)

    assert site.versions("base") == ["1.0"]


def test_a_requirements_file_as_windows_saves_it_with_its_own_index_constraints_and_hashes(site):
    hashes = {
        (name, version): site.publish(name, version, *requires)
        for version in ("1.0", "2.0")
        for name, *requires in (("base",), ("top", "base"))
    }
    site.variables["gpufleet_indexes"] = {"url": f"{site.server.url}/other"}
    lines = [
        "# ours",
        f"--index-url {site.index}",
        "-r more/top.txt",
        "-c limits.txt",
        "absent; sys_platform == 'win32'",
    ]
    (site.folder / "requirements.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    (site.folder / "more").mkdir()
    (site.folder / "more/top.txt").write_text("\ufefftop==1.0  # for now\n")
    (site.folder / "limits.txt").write_text("base<2\n")
    declared = [{"requirements": site.folder / "requirements.txt"}]

    site.run("apply", declared)
    assert (site.versions("top", "base"), site.run("plan", declared)["changes"]) == (["1.0", "1.0"], [])

    (site.folder / "limits.txt").write_text("base>=2\n")
    assert changes(site.run("apply", declared)) == [("pip", "install")]
    assert site.versions("top", "base") == ["1.0", "2.0"]

    def hashed(sha256):
        pins = f"top==2.0 \\\n    --hash=sha256:{sha256}\nbase==2.0 --hash=sha256:{hashes['base', '2.0']}\n"
        (site.folder / "requirements.txt").write_text(f"-i {site.index}\n{pins}")
        return declared

    assert problem_ids(site.run("plan", hashed(hashes["top", "1.0"]), status=1)) == ["download-corrupt"]
    site.publish("first", "1.0")
    applied = site.run("apply", [{"name": "first[gone]", "index_url": site.index}, *hashed(hashes["top", "2.0"])])
    assert applied["warnings"] == ["gpufleet_pip: first has no extra gone."]
    assert site.versions("top") == ["2.0"]


@pytest.mark.slow
def test_a_project_with_an_index_for_one_package_and_a_pylock(site):
    for name in ("base", "gpu", "lint", "unasked", "locked"):
        site.publish(name, "1.0")
    site.publish("engine", "3.0")
    own = package_index.publish(site.server, "own", site.wheel("engine", "2.0"), site.wheel("base", "9.0"))
    (site.folder / "pyproject.toml").write_text(f"""
        [project]
        name = "train"
        dynamic = ["version"]
        dependencies = ["base", "engine"]
        optional-dependencies = {{gpu = ["gpu"], all = ["train[gpu]"], other = ["unasked"]}}
        [dependency-groups]
        lint = ["lint"]
        dev = [{{include-group = "lint"}}]
        [tool.uv]
        sources = {{engine = {{index = "own"}}}}
        index = [{{name = "own", url = "{own}", explicit = true}}]
    """)
    wheel = site.wheel("pinned", "1.0")
    entry = f'wheels = [{{url = "{site.server.add(wheel)}", hashes = {{sha256 = "{site.hash(wheel)}"}}}}]'
    (site.folder / "pylock.toml").write_text(f"""
        lock-version = "1.0"
        created-by = "hand"
        [[packages]]
        name = "pinned"
        version = "1.0"
        {entry}
        [[packages]]
        name = "unasked"
        version = "1.0"
        marker = "sys_platform == 'win32'"
        {entry.replace("pinned", "unasked")}
    """)

    site.run(
        "apply",
        [{"project": site.folder, "extras": ["all"], "groups": ["dev"]}, {"requirements": site.folder / "pylock.toml"}],
    )

    assert site.versions("base", "engine", "gpu", "lint", "pinned", "unasked") == [
        "1.0",
        "2.0",
        "1.0",
        "1.0",
        "1.0",
        "-",
    ]


def test_an_index_that_wants_a_login_says_so(site):
    (site.folder / "private").mkdir()
    with FileServer(site.folder / "private", auth=("user", "index-secret")) as private:
        index = package_index.publish(private, "simple", site.wheel("top", "1.0"))
        wrong = {"name": "top", "index_url": index.replace("://", "://user:mistyped@")}

        assert problem_ids(site.run("plan", [{"name": "top", "index_url": index}], status=1)) == ["index-unauthorized"]
        by_pip = site.run("apply", [{**wrong, "env": {"PIP_NO_BINARY": "other"}}], status=1)
        assert (problem_ids(by_pip), "mistyped" in str(by_pip)) == (["index-unauthorized"], False)


@pytest.fixture
def command_lines():
    """Of this user's processes, as `ps` shows them while the test runs."""
    seen, over = set(), threading.Event()

    def watch():
        while not over.wait(0.005):
            for pid in filter(str.isdigit, os.listdir("/proc")):
                with contextlib.suppress(OSError):
                    seen.add(Path("/proc", pid, "cmdline").read_bytes())

    thread = threading.Thread(target=watch)
    thread.start()
    yield seen
    over.set()
    thread.join()


@pytest.mark.tools
def test_a_password_in_an_address_shows_in_no_command_line(site, command_lines):
    login, password = ("user", secrets.token_hex(8)), "://user:{}@"
    for name in ("files", "git"):
        (site.folder / name).mkdir()
    make_repository(site.folder / "git/tiny", projects.files())
    with FileServer(site.folder / "files", auth=login) as files, GitServer(site.folder / "git", auth=login) as git:
        addresses = {"top": files.add(site.wheel("top", "1.0")), "tiny": f"git+{git.url}/tiny"}
        site.run(
            "apply", [f"{name} @ {url.replace('://', password.format(login[1]))}" for name, url in addresses.items()]
        )

    assert site.shell("top; python -c 'import tiny; print(tiny.answer())'").split() == ["1.0", "42"]
    assert any(b"/tiny" in line for line in command_lines.copy())
    assert [line for line in command_lines.copy() if login[1].encode() in line] == []
    assert [
        path for path in site.prefix().rglob("*") if path.is_file() and login[1].encode() in path.read_bytes()
    ] == []
