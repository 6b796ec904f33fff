import os
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._base.prefix import Prefix
from ansible_collections.gpufleet.stack.plugins.module_utils._facts import gpu_use
from ansible_collections.gpufleet.stack.plugins.module_utils._install import transaction as _transaction
from ansible_collections.gpufleet.stack.plugins.module_utils._install.component import HostComponent
from ansible_collections.gpufleet.stack.plugins.module_utils._install.ensure import ensure
from ansible_collections.gpufleet.stack.plugins.module_utils._operations.rollback import operation
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from ansible_collections.gpufleet.stack.plugins.module_utils._state import snapshot
from ansible_collections.gpufleet.stack.plugins.module_utils._state.wanted import Wanted
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog import Catalog
from ansible_collections.gpufleet.stack.plugins.plugin_utils._execution.rollback import with_parts


class Stack:
    """A real prefix, whose components are one file each."""

    def __init__(self, folder):
        self.path = folder / "prefix"
        self.params = {"prefix": str(self.path), "work_dir": str(folder / "work")}

    def apply(self, run, present=True, **versions):
        def install(transaction, receipt):
            if receipt.in_store:
                Path(receipt.path, "file").write_text(receipt.version)
                receipt.homes = [f"{receipt.component.upper()}_HOME"]

        for name, version in versions.items():
            wanted = Wanted(f"{name}-{version}", name, version, present=present)
            if name == "driver":
                wanted = Wanted(name, name, version, {"version": version}, in_store=False)
            session = Session("apply", self.params, {"run": run, "wanted": vars(wanted)})
            ensure(session, install, HostComponent("none", lambda session, receipt: ()))

    def roll_back(self, run="back", check=False, **options):
        params = {**self.params, "components": None, "runs": None, "when_busy": "stage", **options}
        self.session = Session("rollback", params, {"run": run}, check)
        return [(each["component"], each["from"], each["to"]) for each in operation.run(self.session)["changes"]]

    def refusal(self, **options):
        before = self.active
        with pytest.raises(StackError) as refused:
            self.roll_back(**options)
        assert self.active == before
        return refused.value

    @property
    def active(self):
        receipts = snapshot.read(Prefix(str(self.path)))["receipts"].values()
        return {each["component"]: each["version"] for each in receipts if each["active"]}


@pytest.fixture
def stack(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu_use, "holders", lambda env: [])
    stack = Stack(tmp_path)
    stack.apply("one", cuda="1", mpi="1")
    stack.apply("two", cuda="2", mpi="2", tensorrt="1")
    return stack


def test_the_whole_last_run_goes_back_and_the_newer_versions_stay_in_the_store(stack):
    assert stack.roll_back() == [("tensorrt", "1", None), ("cuda", "2", "1"), ("mpi", "2", "1")]
    assert stack.active == {"cuda": "1", "mpi": "1"}
    assert (stack.path / "cuda/file").read_text() == "1"
    assert (stack.path / "cuda-2/file").read_text() == "2"
    assert "TENSORRT_HOME" not in (stack.path / "gpufleet/env.sh").read_text()


def test_a_named_component_goes_back_alone_even_if_others_changed_later(stack):
    stack.apply("three", mpi="3")
    assert stack.roll_back(components=[" CUDA"]) == [("cuda", "2", "1")]
    assert stack.active == {"cuda": "1", "mpi": "3", "tensorrt": "1"}


def test_each_rollback_goes_further_back_but_never_to_nothing(stack):
    stack.apply("three", cuda="3")
    assert stack.roll_back("back-1") == [("cuda", "3", "2")]
    assert ("cuda", "2", "1") in stack.roll_back("back-2")
    assert stack.refusal(run="back-3").id == "nothing-to-roll-back"


def test_going_forward_again_can_be_rolled_back_again(stack):
    stack.roll_back("back-1")
    stack.apply("three", cuda="2")
    assert stack.roll_back("back-2") == [("cuda", "2", "1")]


def test_hosts_that_share_a_prefix_roll_it_back_once(stack):
    stack.apply("three", cuda="3")
    assert [stack.roll_back("same"), stack.roll_back("same")] == [[("cuda", "3", "2")], []]


def test_named_runs_go_back_together_and_only_once(stack):
    stack.apply("three", cuda="3")
    assert ("cuda", "3", "1") in stack.roll_back("three", runs=["two", "three", "unknown"])
    assert stack.roll_back("later", runs=["two", "three"]) == []
    assert stack.active == {"cuda": "1", "mpi": "1"}


def test_a_run_under_a_later_one_is_refused(stack):
    stack.apply("three", cuda="3")
    assert stack.refusal(runs=["two"]).id == "changed-since"


def test_check_mode_says_the_same_and_changes_nothing(stack):
    ledger = (stack.path / "gpufleet/ledger.json").read_text()
    predicted = stack.roll_back(check=True)
    assert (stack.active["cuda"], (stack.path / "gpufleet/ledger.json").read_text()) == ("2", ledger)
    assert stack.roll_back() == predicted


def test_a_damaged_or_removed_version_stops_the_whole_rollback(stack):
    (stack.path / "mpi-1/file").write_text("altered")
    assert "mpi 1 is not whole (altered:" in stack.refusal().message
    stack.apply("three", present=False, mpi="1")
    assert "mpi 1 is no longer on this host" in stack.refusal().message


def test_a_busy_gpu_stops_it_unless_told_otherwise(stack, monkeypatch):
    monkeypatch.setattr(gpu_use, "holders", lambda env: ["train.py (41)"])
    assert "train.py (41)" in stack.refusal().message
    assert stack.roll_back(when_busy="switch")


def test_the_driver_stays_with_a_warning_and_does_not_block_the_next_rollback(stack):
    stack.apply("three", driver="560", cuda="3")
    assert stack.roll_back("back-1") == [("cuda", "3", "2")]
    assert [warning.split(":")[0] for warning in stack.session.warnings] == ["driver stays as it is"]
    assert ("cuda", "2", "1") in stack.roll_back("back-2")


def test_a_last_change_that_cannot_go_back_does_not_cost_the_one_before(stack):
    stack.apply("three", driver="560")
    assert stack.refusal().id == "not-kept"


def test_an_unknown_component_is_answered_with_those_that_are_known(stack):
    assert "cuda, mpi, tensorrt" in stack.refusal(components=["cudaa"]).remedy


def test_someone_elses_link_comes_back(tmp_path):
    stack = Stack(tmp_path)
    (stack.path / "theirs").mkdir(parents=True)
    (stack.path / "cuda").symlink_to("theirs")
    stack.apply("one", cuda="1")
    assert stack.roll_back(when_busy="switch") == [("cuda", "1", None)]
    assert os.readlink(stack.path / "cuda") == "theirs"


def test_an_empty_host_is_left_empty(tmp_path):
    stack = Stack(tmp_path)
    assert stack.refusal().id == "nothing-to-roll-back"
    assert not stack.path.exists()


def test_a_roles_name_stands_for_all_that_it_installs(stack):
    stack.apply("three", cudnn="1", cmake="1")
    stack.apply("four", cudnn="2", cmake="2", tensorrt="2", tensorrt_bindings="2", cuda="3")
    gone_back = stack.roll_back(components=with_parts(["libraries", "tools", "TensorRT"], Catalog()))
    assert {component for component, _, _ in gone_back} == {"cudnn", "cmake", "tensorrt", "tensorrt_bindings"}


def test_a_rollback_that_was_killed_at_its_end_is_finished_and_goes_no_further(stack, monkeypatch):
    def die(transaction):
        raise KeyboardInterrupt

    stack.apply("three", cuda="3", rccl="1")
    with monkeypatch.context() as patch:
        patch.setattr(_transaction, "_finish", die)
        with pytest.raises(KeyboardInterrupt):
            stack.roll_back()

    assert stack.roll_back(run="again") == []
    assert stack.active == {"cuda": "2", "mpi": "2", "tensorrt": "1"}
    assert "RCCL_HOME" not in (stack.path / "gpufleet/env.sh").read_text()
