from __future__ import annotations

from typing import Any

from ..plugin_utils._config.declaration import Declaration
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning import sharing
from ..plugin_utils._planning.steps import Args

OPTIONS: dict[str, dict[str, Any]] = {"facts": {"type": "dict", "required": True}}


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        facts, name = self.read(OPTIONS, args)["facts"], self.host.name
        own = sharing.profile(self.declaration, facts)
        in_this_run = {**sharing.of_this_run(facts).profiles(), name: own}
        earlier = sharing.Sharers(self.host.store.folder, facts)
        found = sharing.problems(name, in_this_run, earlier.profiles(), self._declaration_of_host)
        problems = [each for each in found if each.id not in self.declaration.settings["ignore_problems"]]
        if problems:
            raise Problems(problems)
        if not self._task.check_mode:
            earlier.add(name, own)
        return {"changed": False, "shared_with": sorted(set(in_this_run) - {name})}

    def _declaration_of_host(self, name: str) -> Declaration | None:
        try:
            known = name in self.task_vars["groups"]["all"]
            return self.declaration_of(self.task_vars["hostvars"][name]) if known else None
        except Problems:  # They are that host's to report.
            return None
