from __future__ import annotations

import os
from pathlib import Path

from ..module_utils._base.options import Args
from ..module_utils._base.prefix import host_path
from ..module_utils._operations import bundle
from ..module_utils._operations.probe import Facts
from ..module_utils._runtime.call import Result
from ..module_utils._tools.packages.fetching import System
from ..plugin_utils._bundle import lock_survey
from ..plugin_utils._bundle.survey import HostSurvey, SurveyedStep
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning.planner import Plan

OPTIONS = {
    **bundle.OPTIONS,
    "folder": {"type": "str", "required": True},
    "whole": {"type": "bool", "default": True},
    "for_lock": lock_survey.OPTION,
}


class ActionModule(StackAction):
    def perform(self, args: Args) -> Result:
        args = self.read(OPTIONS, args)
        folder, whole, settings = Path(args.pop("folder")), args.pop("whole"), self.declaration.settings
        for_lock, local = args.pop("for_lock"), self._noting_local_files()
        if for_lock:
            settings["lock"] = str(self._lock_file(for_lock["file"], for_lock["otherwise"]))
            self.declaration.lock = lock_survey.kept(Path(settings["lock"]), for_lock["upgrade"])
        if whole:
            settings["bundle"] = None  # An inventory may well name the bundle that is being made from it.
        self.looks_up = whole  # A list of addresses is made for a network that does not let them through yet.
        plans = [self.plan_stack(self.tagged_roles())]
        if plans[0].unresolved:
            raise Problems(plans[0].unresolved)
        facts = self.facts
        assert facts
        plans += [self._from_nothing(facts)] if whole and not for_lock else []
        with self.host.unlogged():
            described = self.host.work("stack_bundle", args, {"title": "bundle"})
        steps = [
            SurveyedStep.of(step, plan.steps, facts)
            for plan in plans
            for step in plan.steps
            if step.args.get("state") != "absent" and (whole or step.installs)
        ]
        if for_lock:
            steps = lock_survey.surveyed(self.planner, plans[0], facts, self.host, for_lock["upgrade"])
        system: System = {**facts["os"], "arch": facts["arch"], "glibc": facts["glibc"], "conda": facts["conda"]}
        settings = {**settings, "ca": self.host.ca_text}
        survey = HostSurvey(
            self.host.name, system, settings, described["package_files"], described["pip"], local, steps
        )
        survey.write(folder)
        return {"changed": False, "changes": []}

    def _lock_file(self, given: str | None, otherwise: str) -> Path:
        """A new one that the inventory names goes beside the inventory, where a run from any folder finds it."""
        declared = self.declaration.settings["lock"]
        if given or not declared:
            return host_path(given or otherwise)
        found = self.declaration.find_file(declared)
        return (
            found
            if found.exists()
            else Path(self.task_vars.get("inventory_dir") or os.getcwd(), os.path.expanduser(declared))
        )

    def _noting_local_files(self) -> dict[str, str]:
        """Fills with the path that each name in the inventory stands for."""
        found: dict[str, str] = {}
        find_file = self.declaration.find_file
        self.declaration.find_file = lambda name: Path(found.setdefault(name, str(find_file(name))))
        return found

    def _from_nothing(self, facts: Facts) -> Plan:
        """So that a bundle made from a converged host suits a new one, and can repair."""
        return self.planner.plan(self.planner.requests(self.tagged_roles()), lock_survey.without_receipts(facts))
