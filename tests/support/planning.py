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


class _Answers(dict):
    """The same answer to whatever the probe was asked."""

    def __init__(self, answer):
        self.answer = answer

    def __missing__(self, question):
        return self.answer(question)

    def get(self, question, default=None):
        return self[question]


def any_python_host(headers: bool = True, **changes) -> dict:
    """It has each Python and each path that is asked for, and no other program."""

    def python(name):
        described = {
            "version": f"{name}.9" if str(name).startswith("3.") else "3.10.9",
            "executable": f"/usr/bin/python{name}",
            "conda_mpi": [],
            "abi": "cp3",
            "site_packages": "/lib",
            "headers": headers,
            **dict.fromkeys(("torch", "torch_build")),
            **dict.fromkeys(("read_only", "externally_managed"), False),
            **dict.fromkeys(("pip", "ensurepip", "writable"), True),
        }
        return described if name else None

    commands = _Answers(lambda question: {"status": 127, "output": ""})
    paths = _Answers(lambda path: ROOMY | {"path": path or "/work", "real_path": path or "/work"})
    answers = {"interpreters": _Answers(python), "commands": commands, "programs": _Answers(lambda name: None)}
    return facts(paths=paths, **answers, **changes)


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
