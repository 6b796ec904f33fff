from __future__ import annotations

from ..module_utils._base.options import Args, Options
from ..module_utils._runtime.call import Result
from ..plugin_utils._components.registry import components
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning import sharing
from ..plugin_utils._planning.planner import Planner

OPTIONS: Options = {"facts": {"type": "dict", "required": True}}


class ActionModule(StackAction):
    def perform(self, args: Args) -> Result:
        facts, name = self.read(OPTIONS, args)["facts"], self.host.name
        own = sharing.profile(self.planner, facts)
        in_this_run = {**sharing.of_this_run(facts).profiles(), name: own}
        earlier = sharing.Sharers(self.host.store.folder, facts)
        found = sharing.problems(name, in_this_run, earlier.profiles(), self._planner_of_host)
        problems = [each for each in found if each.id not in self.declaration.settings["ignore_problems"]]
        if problems:
            raise Problems(problems)
        if not self._task.check_mode:
            earlier.add(name, own)
        return {"changed": False, "shared_with": sorted(set(in_this_run) - {name})}

    def _planner_of_host(self, name: str) -> Planner | None:
        try:
            known = name in self.task_vars["groups"]["all"]
            return Planner(self.declaration_of(self.task_vars["hostvars"][name]), components()) if known else None
        except Problems:  # They are that host's to report.
            return None
