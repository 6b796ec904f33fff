"""Ansible packs each module anew in every run. This lets runs share the folder that GPUFLEET_TEST_PAYLOADS names."""

import os

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "shared_payloads"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook):
        own = os.path.join(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
        if (shared := os.environ.get("GPUFLEET_TEST_PAYLOADS")) and not os.path.lexists(own):
            os.symlink(shared, own)
