from __future__ import annotations

import copy
import dataclasses
import json
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import StackError
from ..module_utils._base.files import read_text, sha256_data, write_text
from ..module_utils._operations import bundle
from ..plugin_utils._bundle import needs
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning.planner import Plan, make_plan
from ..plugin_utils._planning.steps import Args

OPTIONS = {
    **bundle.OPTIONS,
    "folder": {"type": "str", "required": True},
    "whole": {"type": "bool", "default": True},
}


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        args = self.read(OPTIONS, args)
        folder, whole, settings = Path(args.pop("folder")), args.pop("whole"), self.declaration.settings
        local = self._noting_local_files()
        if whole:
            settings["bundle"] = None  # An inventory may well name the bundle that is being made from it.
        self.resolves = whole  # A list of addresses is made for a network that does not let them through yet.
        plans = [self.plan_stack(self.tagged_roles())]
        if plans[0].unresolved:
            raise Problems(plans[0].unresolved)
        facts = self.facts or {}
        plans += [self._from_nothing(facts)] if whole else []
        with self.host.unlogged():
            described = self.host.work("stack_bundle", args, {"title": "bundle"})
        if "error" in described:
            raise StackError(**described["error"])
        steps = [
            {"component": step.component, "args": step.request.args, "data": step.data}
            | {"packages": list(map(dataclasses.asdict, needs.of_step(step, plan.steps, facts).packages))}
            for plan in plans
            for step in plan.steps
            if step.request.args.get("state") != "absent" and (whole or (step.change and step.change.installs))
        ]
        ca_file = settings["ca_file"] and self.declaration.find_file(settings["ca_file"])
        survey = {
            "name": self.host.name,
            "system": {**facts["os"], **{name: facts[name] for name in ("arch", "glibc", "conda")}},
            "settings": {**settings, "ca": read_text(ca_file) if ca_file else None},
            "package_files": described["package_files"],
            "pip": described["pip"],
            "local": local,
            "steps": steps,
        }
        # In a file, since results lose their credentials.
        write_text(folder / f"{sha256_data(self.host.name)}.json", json.dumps(survey), 0o600, durable=False)
        return {"changed": False, "changes": []}

    def _noting_local_files(self) -> dict[str, str]:
        """Fills with the path that each name in the inventory stands for."""
        found: dict[str, str] = {}
        find_file = self.declaration.find_file
        self.declaration.find_file = lambda name: Path(found.setdefault(name, str(find_file(name))))
        return found

    def _from_nothing(self, facts: dict[str, Any]) -> Plan:
        """So that a bundle made from a converged host suits a new one, and can repair."""
        empty = copy.deepcopy(facts)
        empty["stack"]["receipts"] = {}
        return make_plan(self.declaration, self.declaration.requests(self.tagged_roles()), empty)
