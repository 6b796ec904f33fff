"""Plans for hosts that exist only as facts."""

import copy
import functools
import tempfile

from ansible_collections.gpufleet.stack.plugins.module_utils._operations import probe
from ansible_collections.gpufleet.stack.plugins.plugin_utils._components.registry import components
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.declaration import Declaration
from ansible_collections.gpufleet.stack.plugins.plugin_utils._planning.planner import Plan, Planner, questions_for

ROOMY = {"exists": True, "writable": True, "free": 1 << 40, "device": 1, "noexec": False}


@functools.cache
def _real_facts() -> dict:
    with tempfile.TemporaryDirectory() as folder:
        return probe.probe({**dict.fromkeys(probe.OPTIONS), "prefix": folder, "work_dir": folder}, {})


def facts(*receipts: dict, **changes) -> dict:
    """An empty Debian 12 host with no GPU, in the shape that the real probe gives."""
    host = copy.deepcopy(_real_facts())
    host.update(
        arch="x86_64", glibc="2.36", root=True, container=False, gpus=[], driver=None, toolkits=[], platforms=[]
    )
    host.update(compilers={"gcc": "12.2.0", "g++": "12.2.0"}, conda=None)
    host["os"].update(id="debian", version="12", package_manager="apt")
    host["prefix"] = {**ROOMY, "path": "/opt/stack", "real_path": "/opt/stack", "identities": ["own"]}
    host["work_dir"] = {**ROOMY, "path": "/var/work", "real_path": "/var/work"}
    host["stack"]["receipts"] = {f"{each['component']}-{each['version']}": each for each in receipts}
    return host | changes


def receipt(component: str, version: str, **changes) -> dict:
    plain = {"inputs": {}, "variables": {}, "details": {}, "drift": [], "drift_count": 0, "stale": []}
    return {"component": component, "version": version, "active": True, "linked": True, **plain, **changes}


def planner(variables: dict) -> Planner:
    return Planner(Declaration({f"gpufleet_{name}": value for name, value in variables.items()}), components())


def plan(variables: dict, host: dict | None = None) -> Plan:
    its_planner = planner(variables)
    requests, host = its_planner.requests(), host or facts()
    asked = {path: {**ROOMY, "path": path, "real_path": path} for path in questions_for(requests).paths}
    links = {path: asked[path] for path in asked if path.endswith("/cuda")}
    return its_planner.plan(requests, {**host, "paths": links | host["paths"]})


def changes(made: Plan) -> list[tuple]:
    assert made.problems == []
    return [(step.change.action, step.change.before, step.change.after) for step in made.steps if step.change]
