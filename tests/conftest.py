import collections
import os

import pytest
from hypothesis import HealthCheck, settings

from support import tiers
from support.playbooks import PROGRAMS
from support.servers import FileServer

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

IN_CI = os.environ.get("CI") == "true"
LEFT_OUT = pytest.StashKey[dict[str, list[tiers.Lack]]]()
COUNTS = pytest.StashKey[dict[str, int]]()


def pytest_addoption(parser):
    parser.addoption(
        "--tiers",
        help=f"all, or some of {','.join(tiers.NAMES)}. The default is those that this machine allows.",
    )


def pytest_configure(config):
    os.environ["PATH"] += f"{os.pathsep}{PROGRAMS}"  # for what `make micromamba` installs
    os.environ.pop("PYTEST_ADDOPTS", None)  # It is for this run, and not for the pytest that some tests start.
    named = config.getoption("tiers") or ("all" if IN_CI else None)
    asked = named and set(tiers.NAMES if named == "all" else named.split(","))
    if asked and not asked <= set(tiers.NAMES):
        raise pytest.UsageError(f"--tiers takes all, or some of {','.join(tiers.NAMES)}, and not {named}.")
    left_out = tiers.left_out(asked)
    for name, lacks in left_out.items():
        if IN_CI or name in (asked or ()):
            raise pytest.UsageError(f"The tier {name} has to run, and cannot: {tiers.describe(lacks)}")
    config.stash[LEFT_OUT] = left_out


def tier_of(item) -> str:
    needed = {"base", *(mark.name for mark in item.iter_markers())}
    if "make_host" in item.fixturenames:
        needed.add("hosts")
    return next(name for name in reversed(tiers.NAMES) if name in needed)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    left_out = config.stash[LEFT_OUT]
    deselected = [item for item in items if tier_of(item) in left_out]
    items[:] = [item for item in items if tier_of(item) not in left_out]
    config.hook.pytest_deselected(items=deselected)
    config.stash[COUNTS] = dict(collections.Counter(map(tier_of, deselected)))
    if hasattr(config, "workeroutput"):
        config.workeroutput["left_out"] = config.stash[COUNTS]


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """With several workers, only they collect."""
    if counts := getattr(node, "workeroutput", {}).get("left_out"):
        node.config.stash[COUNTS] = counts


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    tiers.running = tier_of(item)
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter, config):
    yield
    counts = config.stash.get(COUNTS, {})
    if counts:
        terminalreporter.section("tiers left out")
    for name, lacks in config.stash[LEFT_OUT].items():
        if name in counts:
            tests = "1 test" if counts[name] == 1 else f"{counts[name]} tests"
            terminalreporter.line(f"{name} ({tests}): {tiers.describe(lacks)}")


def fail_if_skipped_in_ci(report):
    """A skip in CI would hide that a test no longer runs anywhere."""
    if IN_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Only tests marked gpu may skip in CI. {report.longrepr[2]}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if not item.get_closest_marker("gpu"):
        fail_if_skipped_in_ci(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    fail_if_skipped_in_ci(report)
    return report


@pytest.fixture
def file_server(tmp_path_factory):
    with FileServer(tmp_path_factory.mktemp("served")) as server:
        yield server
