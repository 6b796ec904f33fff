from __future__ import annotations

from dataclasses import asdict

from ..module_utils._base.errors import StackError
from ..module_utils._base.options import Args
from ..module_utils._inspect import device_code
from ..module_utils._inspect.report import inspect
from ..module_utils._operations import wheel_info
from ..module_utils._runtime.call import Result
from ..plugin_utils._execution.host_action import HostAction


class ActionModule(HostAction):
    def perform(self, args: Args) -> Result:
        args = self.read(wheel_info.OPTIONS, args)
        if bool(args["path"]) == bool(args["requirement"]):
            raise StackError("bad-value", "wheel_info takes either path or requirement.", "Give exactly one of them.")
        releases = self.declaration.catalog.table("cuda/releases", "version")
        driver = device_code.driver_for(args["gpu"], args["driver_version"], releases)
        if args["requirement"] and self._task.check_mode:
            return {"changed": False, "skipped": True, "msg": "Check mode downloads nothing."}
        if args["path"] and not args["remote_src"]:
            report = inspect(self._on_controller(args["path"]))
        else:
            report = self.host.work("wheel_info", args, {"title": "inspect"})["report"]
        if args["gpu"]:
            return {"changed": False, **report, "runs_on": asdict(device_code.runs_on(report, args["gpu"], driver))}
        return {"changed": False, **report}

    def _on_controller(self, name: str) -> str:
        path = self.declaration.find_file(name)
        if not path.exists():
            remedy = "Correct the path, or set remote_src: true if it is on the host."
            raise StackError("source-missing", f"The controller has no {path}.", remedy)
        return str(path)
