"""The install mechanism, when what it installs takes the place of something with the same id."""

import contextlib
import itertools
import os
import random
from pathlib import Path
from unittest import mock

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._base.prefix import Prefix
from ansible_collections.gpufleet.stack.plugins.module_utils._components import registry
from ansible_collections.gpufleet.stack.plugins.module_utils._facts import gpu_use
from ansible_collections.gpufleet.stack.plugins.module_utils._install.component import HostComponent, Restorer
from ansible_collections.gpufleet.stack.plugins.module_utils._install.ensure import ensure
from ansible_collections.gpufleet.stack.plugins.module_utils._operations.rollback import operation
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from ansible_collections.gpufleet.stack.plugins.module_utils._state import receipts
from ansible_collections.gpufleet.stack.plugins.module_utils._state.wanted import Wanted
from support.local import in_prefix
from support.roots import write_files


def prove(session, receipt):
    if receipt.inputs["archive"] == "broken":
        raise StackError("verify-failed", "It does not work.")
    return ()


LIBRARY = HostComponent("library", prove, Restorer(lambda receipt: [], lambda session, receipt: None))


class Library:
    """Always at version 1, from one archive or another. It is in the store, or in a folder of its own."""

    def __init__(self, folder, in_store):
        self.folder, self.in_store, self.holders, self.installations, self.runs = folder, in_store, [], 0, 0
        self.params = {"prefix": str(folder / "prefix"), "work_dir": str(folder / "work")}
        self.prefix = Prefix(self.params["prefix"])

    def apply(self, archive, activate=True, busy=False, **more):
        def install(transaction, receipt):
            self.installations += 1
            receipt.path = receipt.path or str(self.folder / archive)
            receipt.homes = ["LIB_HOME"]
            write_files(Path(receipt.path), {"file": archive})

        self.holders = ["python (7)"] if busy else []
        name, more = "lib-1" if self.in_store else "lib", {"stageable": True, **more}
        wanted = Wanted(name, "lib", "1", {"archive": archive}, in_store=self.in_store, activate=activate, **more)
        return ensure(self.session(self.params, wanted=vars(wanted)), install, LIBRARY)

    def roll_back(self):
        self.holders = []
        return operation.run(self.session({**self.params, "components": None, "runs": None, "when_busy": "stage"}))

    def session(self, params, **call):
        self.runs += 1
        return Session("test", params, {"run": f"run{self.runs}", **call})

    @property
    def seen(self):
        """What a user gets after env.sh."""
        return in_prefix(self.prefix.path, 'cat "$LIB_HOME/file"')

    @property
    def folders(self):
        return sorted(path.read_text() for path in self.prefix.store.glob("*/file"))


@pytest.fixture(params=["in the store", "in place"])
def library(request, tmp_path, monkeypatch):
    library = Library(tmp_path, request.param == "in the store")
    monkeypatch.setattr(gpu_use, "holders", lambda env: library.holders)
    monkeypatch.setitem(registry.COMPONENTS, LIBRARY.name, LIBRARY)
    library.apply("first")
    return library


in_the_store = pytest.mark.parametrize("library", ["in the store"], indirect=True)


@pytest.mark.parametrize("reason", [{"activate": False}, {"busy": True}], ids=str)
def test_a_replacement_waits_and_is_then_switched_to_without_installing_again(library, reason):
    staged, again = library.apply("second", **reason), library.apply("second", **reason)
    assert (staged["changed"], staged["active"], again["changed"], library.seen) == (True, False, False, "first")
    assert Path(staged["path"], "file").read_text() == "second"

    switched = library.apply("second")
    assert ([each["action"] for each in switched["changes"]], switched["active"]) == (["activate"], True)
    assert (library.seen, library.installations) == ("second", 2)
    assert not library.apply("second")["changed"]


def test_rollback_takes_back_the_replacement_and_not_the_run_before(library):
    library.apply("second")
    assert library.seen == "second"
    assert [each["action"] for each in library.roll_back()["changes"]] == ["rollback"]
    assert library.seen == "first"
    assert not library.apply("first")["changed"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("was_staged", [False, True])
@pytest.mark.parametrize("in_store", [False, True])
def test_a_kill_before_any_rename_loses_neither_installation(tmp_path, monkeypatch, in_store, was_staged):
    monkeypatch.setattr(gpu_use, "holders", lambda env: [])
    monkeypatch.setitem(registry.COMPONENTS, LIBRARY.name, LIBRARY)
    for allowed in itertools.count():
        library = Library(tmp_path / str(allowed), in_store)
        library.apply("first")
        if was_staged:
            library.apply("second", activate=False)
        if not is_killed(lambda library=library: library.apply("second"), allowed):
            break
        assert library.seen in ("first", "second")
        library.apply("second")
        assert (library.seen, library.apply("second")["changed"]) == ("second", False)
        library.roll_back()
        assert library.seen == "first", allowed
    assert allowed > 3


def is_killed(work, allowed):
    renames, replace = itertools.count(), os.replace

    def replace_or_die(*paths):
        if next(renames) == allowed:
            raise Killed
        replace(*paths)

    with mock.patch.object(os, "replace", replace_or_die), contextlib.suppress(Killed):
        work()
        return False
    return True


def test_a_replacement_that_fails_its_proof_changes_nothing(library):
    with pytest.raises(StackError, match="does not work"):
        library.apply("broken")
    assert (library.seen, receipts.read_all(library.prefix, receipts.STAGED)) == ("first", {})
    assert "broken" not in library.folders


@in_the_store
def test_a_running_job_keeps_its_folder_and_the_store_does_not_grow(library):
    first = (library.prefix.path / "lib").resolve()
    library.apply("second")
    assert (first / "file").read_text() == "first"

    library.apply("third")
    library.apply("fourth", activate=False)
    library.apply("fifth", activate=False)
    assert library.folders == ["fifth", "second", "third"]

    library.apply("third", present=False)
    assert library.folders == []


@in_the_store
def test_a_staged_replacement_that_was_damaged_is_installed_anew(library):
    Path(library.apply("second", activate=False)["path"], "file").unlink()
    library.apply("second")
    assert (library.seen, library.installations) == ("second", 3)


@in_the_store
def test_files_that_users_added_follow_the_switch_and_the_rollback(library):
    library.apply("second", activate=False)
    (library.prefix.path / "lib/before").touch()
    library.apply("second")
    (library.prefix.path / "lib/after").touch()
    library.roll_back()
    assert sorted(path.name for path in (library.prefix.path / "lib").iterdir()) == ["after", "before", "file"]


@pytest.mark.parametrize("library", ["in place"], indirect=True)
def test_what_cannot_be_made_ready_beside_the_old_one_is_left_alone(library):
    assert not library.apply("second", activate=False, stageable=False)["changed"]
    assert (library.seen, library.installations) == ("first", 1)


@pytest.mark.parametrize("seed", range(5))
def test_users_always_see_the_last_switch_that_still_stands(library, seed):
    choose, now, before = random.Random(seed).choice, "first", None
    for _ in range(25):
        archive, action = choose(["first", "second", "third"]), choose(["apply", "apply", "stage", "busy", "back"])
        if action == "back" and before:
            library.roll_back()
            now, before = before, None
        elif action != "back":
            library.apply(archive, activate=action != "stage", busy=action == "busy")
            if action == "apply" and archive != now:
                now, before = archive, now
        assert library.seen == now
