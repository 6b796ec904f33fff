"""The order of a rolling upgrade, and when it stops."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.plugin_utils._execution.upgrade import waves as _waves


@given(st.lists(st.integers(1, 5), max_size=12), st.integers(0, 3), st.integers(1, 6))
def test_every_host_goes_once_with_its_group_in_a_wave_no_larger_than_asked(sizes, canary, batch):
    groups = [[f"{number}-{host}" for host in range(size)] for number, size in enumerate(sizes)]
    waves = _waves.arrange(groups, canary, batch)

    assert [name for wave in waves for name in wave] == [name for group in groups for name in group]
    assert all(any(set(group) <= set(wave) for wave in waves) for group in groups)
    for number, wave in enumerate(waves):
        assert len(wave) <= (canary if canary and number == 0 else batch) or wave in groups


def test_a_canary_then_full_batches():
    assert _waves.arrange([[name] for name in "abcdef"], 1, 2) == [["a"], ["b", "c"], ["d", "e"], ["f"]]


def test_hosts_left_out_of_service_go_first_and_those_without_work_not_at_all():
    enrolled = {
        name: {"pending": name != "done", "unfinished": name == "left", "identities": [name]}
        for name in ("done", "fresh", "left")
    }

    assert _waves.groups(enrolled) == [["left"], ["fresh"]]


def test_hosts_with_any_identity_in_common_go_together():
    identities = {"a": ["filer", "lock"], "b": ["own"], "c": ["10.0.0.1", "lock"], "d": ["10.0.0.1"]}
    enrolled = {name: {"pending": True, "unfinished": False, "identities": its} for name, its in identities.items()}

    assert _waves.groups(enrolled) == [["a", "c", "d"], ["b"]]


@pytest.mark.parametrize(("batch", "size"), [("4", 4), ("25%", 8), ("1 %", 1), ("100%", 32)])
def test_batch_sizes(batch, size):
    assert _waves.batch_size(batch, 32) == size


@pytest.mark.parametrize("batch", ["0", "-1", "101%", "half", ""])
def test_bad_batch_sizes(batch):
    with pytest.raises(StackError, match="not a batch size"):
        _waves.batch_size(batch, 32)


@pytest.mark.parametrize(("failed", "stops"), [("", False), ("a", True), ("b", False), ("bc", True)])
def test_it_stops_at_a_failed_canary_or_past_the_stated_failures(failed, stops):
    assert bool(_waves.why_stopped(list(failed), ["a"], 1)) == stops
