from __future__ import annotations

from ..module_utils._base.errors import StackError
from ..module_utils._base.options import Args
from ..module_utils._operations.gpu_checks import ACROSS_OPTIONS
from ..module_utils._runtime.call import Result
from ..plugin_utils._config.inputs import did_you_mean
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._execution.verification import verify


class ActionModule(StackAction):
    def perform(self, args: Args) -> Result:
        args = self.read(ACROSS_OPTIONS, args)
        if (args["all_reduce"] or {}).get("min_bandwidth_across") is None:
            return {"changed": False, "checks": []}
        if not args["nodes"]:
            members = self._members(args["all_reduce"]["group"])
            if members[:1] != [self.host.name]:
                return {"changed": False, "checks": []}
            hostvars = self.task_vars["hostvars"]
            args["nodes"] = [str(hostvars[name].get("gpufleet_node_name") or name) for name in members]
        return verify(self, "fleet_check", args, {})

    def _members(self, group: str) -> list[str]:
        """The group's hosts that have not failed. The first of them starts the all-reduce."""
        groups = self.task_vars["groups"]
        if group not in groups:
            message = f"gpufleet_all_reduce.group: the inventory has no group {group}."
            raise StackError("bad-value", message, did_you_mean(group, groups))
        members = set(groups[group])
        return [name for name in self.task_vars["ansible_play_hosts"] if name in members]
