"""Reading and judging the output of nccl-tests and rccl-tests. The samples follow the tools' layouts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._operations.all_reduce import Measurement, judge, parse

OUTPUT = """\
# nThread 1 nGpus 1 minBytes 1073741824 maxBytes 1073741824 step: 1048576(bytes) warmup iters: 5 iters: 20
# Using devices
#  Rank  0 Group  0 Pid  23654 on      gpu01 device  0 [0000:07:00] NVIDIA A100-SXM4-80GB
gpu01:23654:23654 [0] NCCL INFO Bootstrap : Using ib0:10.0.0.1<0>
#   Rank  1 Pid  15433 on      gpu02 device  0 [0x88] AMD Instinct MI210
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
  1073741824     268435456     float     sum      -1    45012   23.85   23.85      0    45101   23.81   23.81     0*
# Out of bounds values : 0
# Avg bus bandwidth    : 23.8311
"""


def test_a_finished_run():
    assert parse(OUTPUT) == Measurement(ranks=2, hosts=2, wrong=0, bandwidth=23.8311)


@given(st.integers(0, OUTPUT.index("23.8311")))
def test_a_run_that_was_cut_short_is_no_measurement(length):
    assert parse(OUTPUT[:length]) is None


def test_processes_that_each_ran_alone_are_not_taken_for_a_collective():
    alone = "#  Rank  0 Group  0 Pid 1 on {} device  0\n# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 400\n"

    with pytest.raises(StackError, match="MPI=1"):
        judge(parse(alone.format("gpu01") + alone.format("gpu02")), gpus=1, hosts=2, floor=10)


@pytest.mark.parametrize(
    ("found", "words"),
    [(Measurement(8, 1, 3, 230), "3 wrong values"), (Measurement(8, 1, 0, 199.9), "below the floor")],
)
def test_wrong_or_slow_results_fail(found, words):
    with pytest.raises(StackError, match=words):
        judge(found, gpus=8, hosts=1, floor=200)


def test_the_floor_itself_passes():
    assert "200 GB/s" in judge(Measurement(8, 1, 0, 200), gpus=8, hosts=1, floor=200)
