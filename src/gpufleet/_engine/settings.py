"""Where the collection is, and the environment in which Ansible finds it."""

from __future__ import annotations

import locale
import os
import sys
from typing import Any

from .. import _collection
from ..results import InputError, Problem

# They apply only where the user's own configuration is silent.
_DEFAULTS = {
    "DEFAULT_FORKS": ("ANSIBLE_FORKS", "50"),
    "ANSIBLE_PIPELINING": ("ANSIBLE_PIPELINING", "true"),
    "INTERPRETER_PYTHON": ("ANSIBLE_PYTHON_INTERPRETER", "auto_silent"),
}
_ALSO_READ = ("COLLECTIONS_PATHS", "DEFAULT_CALLBACK_PLUGIN_PATH", "DEFAULT_HOST_LIST", "DEFAULT_NO_LOG")
_ALWAYS = {
    # Left alone, Ansible passes over an inventory that it cannot read, and succeeds on no hosts.
    "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
    "ANSIBLE_NOCOLOR": "true",
    "ANSIBLE_FORCE_COLOR": "false",
    "ANSIBLE_NOCOWS": "true",
}


def python_running(module: str, name: str) -> list[str]:
    """A command like `python -m`: this interpreter's module, whatever PATH and the current folder hold."""
    start = f"import runpy, sys; sys.path[:] = filter(None, sys.path); sys.argv[0] = {name!r}"
    return [sys.executable, "-c", f"{start}; runpy.run_module({module!r}, run_name='__main__')"]


class Settings:
    """The user's Ansible configuration, as a run from the current folder would see it."""

    def __init__(self) -> None:
        from ansible.config.manager import ConfigManager
        from ansible.errors import AnsibleError

        try:
            self._config = ConfigManager()
            self._values = {name: self._config.get_config_value_and_origin(name) for name in (*_DEFAULTS, *_ALSO_READ)}
        except AnsibleError as error:
            raise InputError(Problem("bad-ansible-config", str(error), "Correct ansible.cfg.")) from None

    @property
    def has_inventory(self) -> bool:
        sources, origin = self._values["DEFAULT_HOST_LIST"]
        return origin != "default" or any(map(os.path.exists, sources))

    def environment(self, local_connection: bool, our_playbook: bool = True) -> dict[str, str]:
        env = {variable: value for name, (variable, value) in _DEFAULTS.items() if not self._is_set(name)}
        if local_connection and self._values["INTERPRETER_PYTHON"][0].startswith("auto"):
            env["ANSIBLE_PYTHON_INTERPRETER"] = sys.executable  # Discovery takes pyenv's broken shims for Pythons.
        # Ours comes first, so that another copy of the collection cannot answer for it.
        paths = [_collection.folder().parents[2], *self._values["COLLECTIONS_PATHS"][0]]
        env["ANSIBLE_COLLECTIONS_PATH"] = os.pathsep.join(dict.fromkeys(map(str, paths)))
        # ansible-runner adds its own folder to this variable, which would hide those of ansible.cfg.
        env["ANSIBLE_CALLBACK_PLUGINS"] = os.pathsep.join(self._values["DEFAULT_CALLBACK_PLUGIN_PATH"][0])
        if our_playbook and self._values["DEFAULT_NO_LOG"][0]:
            # Every host would seem up to date. Our results hold no credentials, and hosts still log nothing.
            env.update(ANSIBLE_NO_LOG="false", ANSIBLE_NO_TARGET_SYSLOG="true")
        # Ansible refuses to start in a locale that is not UTF-8 or not installed, as in many containers.
        current = locale.setlocale(locale.LC_CTYPE).lower()
        if "utf" not in current or current.startswith("c."):
            env["LC_ALL"] = "C.UTF-8"
        return {**env, **_ALWAYS}

    def _is_set(self, name: str) -> bool:
        if name == "ANSIBLE_PIPELINING" and self._in_file("ssh_connection", "pipelining"):
            return True
        return bool(self._values[name][1] != "default")

    def _in_file(self, section: str, key: str) -> bool:
        parsers: dict[str, Any] = self._config._parsers
        return any(parser.has_option(section, key) for parser in parsers.values())
