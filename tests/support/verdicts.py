"""Whether a package runs, by the built-in catalog's drivers."""

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect import device_code
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog import Catalog

_RELEASES = Catalog().table("cuda/releases", "version")


def runs_on(report, gpu, driver=None):
    return device_code.runs_on(report, gpu, device_code.driver_for(gpu, driver, _RELEASES))
